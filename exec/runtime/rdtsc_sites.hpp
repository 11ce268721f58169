// A trapped rdtsc costs a signal, which is a hundred times what a loop that watches the clock expects. So the
// instructions that trap often are rewritten, to call the runtime directly. That changes no simulated time.
#pragma once

#include <link.h>
#include <ucontext.h>

#include <cstdint>

namespace verbcheck::exec::runtime {

// The loader names the program first, and its libraries follow from that.
void note_module(const link_map& module);

// The size of the rdtsc or rdtscp at that address, or 0 if there is another instruction.
std::size_t size_of_rdtsc_at(std::uint64_t site);
inline constexpr std::size_t size_of_rdtscp = 3;

// For an instruction that has just trapped. It may be rewritten now, later or never.
void note_trapped_rdtsc(std::uint64_t site);
// If the fault is that of an instruction which a rewrite has moved, sends the thread there and returns true.
bool follow_moved_instruction(ucontext_t& context);
// Whether the address is on the way between a rewritten instruction and the runtime.
bool is_in_rdtsc_stub(std::uint64_t address);

}  // namespace verbcheck::exec::runtime
