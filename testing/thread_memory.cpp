// What a thread does to the memory of its node.
#include "testing/engine/plan.hpp"
#include "testing/engine/step.hpp"

namespace verbcheck::testing {
namespace {

std::uint64_t number_in(const Reply& reply) { return static_cast<std::uint64_t>(reply.value); }

Address whole_word(Word word, Where where) {
  if (word.size != word_size || word.at.offset % word_size != 0) {
    engine::refuse(where, "a CPU atomic needs a u64 at a multiple of 8");
  }
  return word.at;
}

}  // namespace

std::uint64_t Thread::load(Word word, MemoryOrder order, Where where) {
  return number_in(ask(op::Load{own(word.at, where), word.size, order}, where));
}

void Thread::store(Word word, std::uint64_t number, MemoryOrder order, Where where) {
  ask(op::Store{own(word.at, where), word.size, number, order}, where);
}

void Thread::fill(Buffer buffer, std::uint64_t byte, Where where) {
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  if (buffer.size > 0) ask(op::Store{own(buffer.at, where), buffer.size, (byte & 0xff) * each_byte}, where);
}

void Thread::copy(Buffer from, Buffer to, Where where) {
  if (from.size == 0) return;
  if (from.size > to.size) engine::refuse(where, "the target of the copy is smaller than its source");
  const ByteCount distance = std::max(from.at.offset, to.at.offset) - std::min(from.at.offset, to.at.offset);
  if (from.at.buffer == to.at.buffer && distance < from.size) {
    engine::refuse(where, "the source and the target of the copy overlap");
  }
  ask(op::Copy{own(to.at, where), own(from.at, where), from.size}, where);
}

void Thread::cpu_fence(MemoryOrder order, Where where) { ask(op::Fence{order}, where); }

void Thread::gpu_flush(Where where) { ask(op::FlushGpu{}, where); }

std::uint64_t Thread::cpu_fetch_add(Word word, std::uint64_t add, Where where) {
  return number_in(
      ask(op::CpuAtomic{op::CpuAtomicKind::fetch_add, own(whole_word(word, where), where), add}, where));
}

std::uint64_t Thread::cpu_compare_swap(Word word, std::uint64_t expect, std::uint64_t swap, Where where) {
  const Address at = own(whole_word(word, where), where);
  return number_in(ask(op::CpuAtomic{op::CpuAtomicKind::compare_swap, at, swap, expect}, where));
}

void Thread::deregister_memory(Buffer buffer, Where where) {
  ask(op::Deregister{own(buffer.at, where).buffer}, where);
}

void Thread::register_memory(Buffer buffer, Rights rights, Where where) {
  ask(engine::Step{op::Register{{own(buffer.at, where), buffer.size, rights}}, engine::Sight::nothing},
      where);
}

}  // namespace verbcheck::testing
