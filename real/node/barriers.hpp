// Barriers between a CPU and a NIC that share memory.
//
// On Arm, C++'s fences are `dmb ish`, which orders accesses only as other CPUs see them. A NIC is in the
// outer shareable domain, so these use `dmb osh`, as rdma-core's util/udma_barrier.h does.
#pragma once

#include <atomic>

namespace verbcheck::real {

#ifdef __aarch64__
inline void acquire_barrier() { asm volatile("dmb oshld" ::: "memory"); }
// rdma-core's `dmb oshst` would let the store pass an earlier load, which a release must not.
inline void release_barrier() { asm volatile("dmb osh" ::: "memory"); }
inline void full_barrier() { asm volatile("dmb osh" ::: "memory"); }
#else
inline void acquire_barrier() { std::atomic_thread_fence(std::memory_order_acquire); }
inline void release_barrier() { std::atomic_thread_fence(std::memory_order_release); }
inline void full_barrier() { std::atomic_thread_fence(std::memory_order_seq_cst); }
#endif

}  // namespace verbcheck::real
