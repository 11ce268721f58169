// The words for places, values and operations in a story.
#pragma once

#include <string>

#include "model/host/execution.hpp"

namespace verbcheck::model {

class Phrases {
 public:
  explicit Phrases(const Execution& state) : state_(state), layout_(state.program().layout()) {}

  // "flag", "ring[64..128)"; with `qualified`, "b.flag".
  std::string place(BufferId buffer, Span span, bool qualified = false) const;
  std::string place(const Extent& extent, bool qualified = false) const;
  std::string place(Address at, ByteCount size) const {
    return place(at.buffer, {at.offset, at.offset + size});
  }
  std::string places(const Segments& segments) const;

  // A number for up to a word, the byte for a longer range of equal bytes, and otherwise nothing.
  static std::optional<std::string> value(const Bytes& bytes, Span span);
  static std::string assignment(const std::string& place, const std::optional<std::string>& value);

  static std::string kind_of(const SendRequest& work);  // "WRITE"
  std::string post(const SendRequest& work, const std::string& label) const;
  std::string cq(CqId id) const { return name_in(layout_.cqs, index_of(id)); }
  std::string qp(QpId id) const { return name_in(layout_.qps, index_of(id)); }

  // For operations that touch no memory and post nothing; empty for those not worth a line.
  std::string other(const Operation& operation, const Reply& reply, Site site) const;

 private:
  static std::string name_in(const std::vector<ObjectInfo>& objects, std::size_t index);

  const Execution& state_;
  const Layout& layout_;
};

}  // namespace verbcheck::model
