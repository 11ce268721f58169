// Litmus tests of CPUs, in a notation of one line: "Wx=1 Wy=1.rel | Ry addr Rx".
//
//   Rx  Wx=1  Sx=1  Ax=1  Cx=0>1   a load, a store, a swap, a fetch-and-add, a compare-and-swap
//   .acq  .rel  .full              its order
//   fence  fence.acq  fence.rel    a fence
//   addr  data  ctrl               the next access depends on the thread's last load or atomic
#pragma once

#include <string>
#include <vector>

#include "transport/program.hpp"

namespace verbcheck::test {

struct Instruction {
  enum class Kind : std::uint8_t { load, store, swap, fetch_add, compare_swap, fence };

  Kind kind{};
  MemoryOrder order = MemoryOrder::relaxed;
  std::size_t location = 0;
  std::int64_t value = 0;
  std::int64_t expected = 0;
  bool has_address_dependency = false;
  bool has_data_dependency = false;
  bool follows_branch = false;

  bool loads() const { return kind != Kind::store && kind != Kind::fence; }
};

// Its outcome is what each load and atomic returns, thread by thread, and then what x, y and z hold.
struct Litmus {
  static constexpr std::string_view locations = "xyz";

  explicit Litmus(const std::string& text);

  std::string scenario(CpuModel cpu) const;
  // `condition` is as in "r0=1 r1=0 x=2".
  static bool satisfies(const Outcome& outcome, const std::string& condition);

  std::vector<std::vector<Instruction>> threads;
};

}  // namespace verbcheck::test
