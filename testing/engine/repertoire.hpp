#pragma once

#include "transport/may_access.hpp"
#include "transport/operation.hpp"

namespace verbcheck::testing::engine {

// The least MayAccess, with one range for each buffer, that covers all operations a thread was seen to make.
class Repertoire {
 public:
  void add(const Operation& operation);

  // Changes only in `publish`, which returns whether it did.
  const MayAccess& may_access() const { return published_; }
  bool publish();

 private:
  void add(std::vector<MayAccess::Range>& ranges, Address at, ByteCount size);
  void add(std::vector<MayAccess::Range>& ranges, const Segments& segments);
  void add(QpId qp, const SendRequest& request);
  void add(const op::PostReceive& post);
  void set(bool& flag);
  template <class Item, class Same = std::equal_to<>>
  Item& entry(std::vector<Item>& list, const Item& wanted, Same same = {});

  MayAccess seen_;
  MayAccess published_;
  bool has_grown_ = false;
};

}  // namespace verbcheck::testing::engine
