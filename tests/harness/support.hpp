// Loads scenarios from text, and runs one thread against a stand-in for its node.
#pragma once

#include <boost/test/unit_test.hpp>

#include <deque>
#include <map>

#include "harness/scenario.hpp"
#include "support/messages.hpp"

namespace verbcheck::tests {

inline harness::Scenario load(const std::string& text, const harness::Settings& settings = {}) {
  return harness::load_scenario({{"s.yaml", "version: 1\n" + text}}, settings);
}

// The steps of thread `t` begin on line 8.
inline std::string with_steps(const std::string& steps, const std::string& rest = "") {
  return "params: {n: 3, off: 0, cost: 720ns}\n"
         "nodes:\n"
         "  a: {buffers: {x: 256, y: 64, slot: {count: 2, size: 8}}, cqs: {main: {depth: 4}}}\n"
         "  b: {buffers: {x: 128, far: 64}}\n"
         "connections: {ab: {between: [a, b]}, lanes: {count: 2, between: [a, b]}}\n"
         "threads: {t: {node: a, steps: [\n" +
         steps + "]}}\n" + rest;
}

// The buffers and queue pairs of `with_steps`.
inline constexpr BufferId a_x{0}, a_y{1}, a_slot1{3}, b_x{4}, b_far{5};
inline constexpr QpId a_ab{0}, b_ab{1}, a_lane0{2}, a_lane1{4};

// Memory is accessed one line at a time. Other operations get the scripted replies, and then 1.
class Driver : public FinalMemory {
 public:
  explicit Driver(const std::string& text, ThreadId thread = {})
      : scenario(tests::load(text)),
        program(*scenario.program),
        coverage(program.site_count()),
        state(program.start(thread, &coverage)),
        thread_(thread) {}

  Operation next() const {
    Operation operation;
    program.next(thread_, state, operation);
    return operation;
  }

  void step() {
    performed.push_back(next());
    program.resume(thread_, state, reply_to(performed.back()), &coverage);
  }

  // Up to the end or a failure.
  Driver& run() {
    while (!state.ended() && !std::holds_alternative<op::Fail>(next())) {
      BOOST_REQUIRE(performed.size() < 1000);
      step();
    }
    return *this;
  }

  op::Fail failure() { return run().state.ended() ? op::Fail{{}, "it ended"} : std::get<op::Fail>(next()); }
  Outcome outcome() { return program.finish({&run().state, 1}, *this); }
  const MayAccess& may_access() const { return program.may_access(thread_, state); }

  std::uint64_t load(Address at, ByteCount size) override {
    std::uint64_t value = 0;
    for (ByteCount i = 0; i < size; ++i) value |= std::uint64_t{byte(at, i)} << (8 * i);
    return value;
  }

  bool filled(Address at, ByteCount size, std::uint8_t wanted) override {
    for (ByteCount i = 0; i < size; ++i) {
      if (byte(at, i) != wanted) return false;
    }
    return true;
  }

  std::uint8_t& byte(Address at, ByteCount offset = 0) { return memory_[{at.buffer, at.offset + offset}]; }

  harness::Scenario scenario;
  const Program& program;
  Coverage coverage;
  ThreadState state;
  std::deque<Reply> script;
  std::vector<Operation> performed;

 private:
  static ByteCount in_line(Address at, ByteCount size) {
    return std::min(size, line_size - at.offset % line_size);
  }

  Reply reply_to(const Operation& operation) {
    if (const auto* read = std::get_if<op::Load>(&operation)) {
      const ByteCount size = in_line(read->at, read->size);
      return {.value = static_cast<std::int64_t>(load(read->at, size)), .bytes_done = size};
    }
    if (const auto* compare = std::get_if<op::Compare>(&operation)) {
      const ByteCount size = in_line(compare->at, compare->size);
      return {.value = filled(compare->at, size, compare->byte), .bytes_done = size};
    }
    if (const auto* store = std::get_if<op::Store>(&operation)) {
      const ByteCount size = in_line(store->at, store->size);
      for (ByteCount i = 0; i < size; ++i) byte(store->at, i) = store->pattern >> (i % 8 * 8);
      return {.bytes_done = size};
    }
    if (const auto* copy = std::get_if<op::Copy>(&operation))
      return {.bytes_done = in_line(copy->to, copy->size)};
    if (script.empty()) return {.value = 1};
    const Reply reply = script.front();
    script.pop_front();
    return reply;
  }

  ThreadId thread_;
  std::map<std::pair<BufferId, ByteCount>, std::uint8_t> memory_;
};

}  // namespace verbcheck::tests
