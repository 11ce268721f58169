#pragma once

#include <boost/test/unit_test.hpp>

#include "support/messages.hpp"
#include "testing/system.hpp"

namespace verbcheck::tests {

using namespace testing;

// Two connected nodes. Its threads may capture `this`, since they change none of it.
struct Pair {
  System system{"pair"};
  const NodeId a = system.node("a");
  const NodeId b = system.node("b");
  const Buffer source = system.buffer(a, "source", 128, {.fill = 7});
  const Buffer scratch = system.buffer(a, "scratch", 128);
  const Buffer data = system.buffer(b, "data", 128);
  const Buffer flag = system.buffer(b, "flag", 8);
  const Connection ab = system.connect("ab", a, b);

  void send_data_then_flag() {
    system.thread(a, "sender", [this](Thread& t) {
      t.write(ab, source, data);
      t.write(ab, value(1), flag);
    });
  }
};

inline std::set<std::int64_t> values_of(const Result& result, const std::string& name) {
  std::set<std::int64_t> values;
  for (const Result::Outcome& outcome : result.outcomes) values.insert(outcome.at(name));
  return values;
}

}  // namespace verbcheck::tests
