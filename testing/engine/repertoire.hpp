#pragma once

#include "verbcheck/transport/operation.hpp"
#include "verbcheck/transport/outlook.hpp"

namespace verbcheck::testing::engine {

// The least outlook, with one range for each buffer, that covers all operations a thread was seen to make.
class Repertoire {
 public:
  void add(const Operation& operation);

  // Changes only in `publish`, which returns whether it did.
  const Outlook& outlook() const { return published_; }
  bool publish();

 private:
  void add(std::vector<Outlook::Range>& ranges, Address at, ByteCount size);
  void add(std::vector<Outlook::Range>& ranges, const Segments& segments);
  void add(QpId qp, const SendRequest& request);
  void add(const op::PostReceive& post);
  void add_anything();
  template <class Item, class Same = std::equal_to<>>
  Item& entry(std::vector<Item>& list, const Item& wanted, Same same = {});

  Outlook seen_;
  Outlook published_;
  bool has_grown_ = false;
};

}  // namespace verbcheck::testing::engine
