// Everything that a thread can ask of its node. Operations are values, so that they can be inspected before
// they are performed, recorded and compared. "Replies" below means Reply::value.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "resources.hpp"
#include "violation.hpp"
#include "work.hpp"

namespace verbcheck {

enum class MemoryOrder : std::uint8_t { relaxed, acquire, release, full };
Spellings spellings(MemoryOrder);

namespace op {

// The models treat an operation by its category, unless they have a rule of their own for it. Where a
// category has no rule that is safe for all, an operation without its own does not compile.
enum class Category : std::uint8_t {
  inert,   // It changes nothing but its thread. On Arm, later stores can pass it.
  access,  // The CPU loads or stores.
  post,
  call,        // Any other thing that a thread does. On Arm, no later store passes it.
  management,  // A call that needs no thread, so it can be part of the set-up.
  opaque,      // Management that the reduction knows nothing of: it conflicts with every other move.
};

// Whether an operation waits until its thread's earlier stores are visible.
enum class Stores : std::uint8_t { ignored, awaited, awaited_by_order };

#define VERBCHECK_OPERATION(Type, of_category, earlier)       \
  static constexpr Category category = Category::of_category; \
  static constexpr Stores earlier_stores = Stores::earlier;   \
  bool operator==(const Type&) const = default

// ---- Memory and its registration

struct CreateBuffer {
  BufferId buffer{};
  BufferSpec spec;
  VERBCHECK_OPERATION(CreateBuffer, opaque, ignored);
};

// Replies with the key. Beyond a limit it replies 0 if `may_fail`, and is otherwise a violation.
struct Register {
  RegionSpec spec;
  bool make_current = true;  // The key replaces the buffer's current one, and every peer knows it.
  bool may_fail = false;
  VERBCHECK_OPERATION(Register, management, awaited);
};

// Takes `key` away, or with Key::current all keys of `buffer`. Nothing lands through them afterwards.
struct Deregister {
  BufferId buffer{};
  Key key = Key::current;
  VERBCHECK_OPERATION(Deregister, management, awaited);
};

// Puts zeroed pages behind the buffer's addresses. Existing registrations keep the old pages.
struct Remap {
  BufferId buffer{};
  VERBCHECK_OPERATION(Remap, opaque, awaited);
};

// Replies with 1 + the index of a memory window that is not bound.
struct AllocateWindow {
  WindowSpec spec;
  VERBCHECK_OPERATION(AllocateWindow, opaque, ignored);
};

// Replies with a new key for the window, which is valid once a bind request with it has been carried out.
struct NextWindowKey {
  WindowId window{};
  VERBCHECK_OPERATION(NextWindowKey, opaque, ignored);
};

// Nothing lands through the window afterwards.
struct FreeWindow {
  WindowId window{};
  VERBCHECK_OPERATION(FreeWindow, opaque, ignored);
};

// ---- Queues

struct CreateCq {
  CqId cq{};
  CqSpec spec;
  VERBCHECK_OPERATION(CreateCq, opaque, ignored);
};

struct DestroyCq {
  CqId cq{};
  VERBCHECK_OPERATION(DestroyCq, opaque, ignored);
};

struct CreateSrq {
  SrqId srq{};
  SrqSpec spec;
  VERBCHECK_OPERATION(CreateSrq, opaque, ignored);
};

// Asks for one asynchronous event when fewer than `limit` receives are left.
struct ArmSrq {
  SrqId srq{};
  std::uint32_t limit = 0;
  VERBCHECK_OPERATION(ArmSrq, management, ignored);
};

// The queue pair can then take receives. An id may be used again once destroyed; it then names another queue
// pair, which peers of the old one do not reach.
struct CreateQp {
  QpId qp{};
  QpSpec spec;
  VERBCHECK_OPERATION(CreateQp, opaque, ignored);
};

// Makes this end ready to receive from and send to `peer`, which must have been created. UD ignores `peer`.
struct Connect {
  QpId qp{};
  QpId peer{};
  VERBCHECK_OPERATION(Connect, management, ignored);
};

enum class QpChange : std::uint8_t {
  drain,    // To the error state: every request and receive completes, flushed.
  reset,    // Back to how it was created. Outstanding work is dropped without completions.
  destroy,  // Likewise without completions.
};

struct ChangeQp {
  QpId qp{};
  QpChange change{};
  VERBCHECK_OPERATION(ChangeQp, management, ignored);
};

// ---- Posting. Each replies with the number of requests accepted. A full queue is a violation unless
// `may_fail`.

struct PostSend {
  QpId qp{};
  SendRequest request;
  bool may_fail = false;
  VERBCHECK_OPERATION(PostSend, post, awaited);
};

struct PostChain {
  QpId qp{};
  std::vector<SendRequest> requests;
  bool may_fail = false;
  VERBCHECK_OPERATION(PostChain, post, awaited);
};

struct PostReceive {
  QpId qp{};
  std::optional<SrqId> srq;  // If set, `qp` is ignored.
  ReceiveRequest request;
  bool may_fail = false;
  VERBCHECK_OPERATION(PostReceive, post, awaited);
};

// ---- Completions and events. With nothing to take, these are blocked if `wait` and otherwise reply 0.

// Replies 1, with Reply::completion.
struct Poll {
  CqId cq{};
  bool wait = true;
  VERBCHECK_OPERATION(Poll, call, ignored);
};

struct Arm {
  CqId cq{};
  bool solicited_only = false;
  VERBCHECK_OPERATION(Arm, call, ignored);
};

// Takes an event from the channel of `cq`, and replies with 1 + the index of the CQ that raised it.
struct TakeCqEvent {
  CqId cq{};
  bool wait = true;
  VERBCHECK_OPERATION(TakeCqEvent, call, ignored);
};

// Replies 1, with Reply::event.
struct TakeAsyncEvent {
  bool wait = true;
  VERBCHECK_OPERATION(TakeAsyncEvent, call, ignored);
};

// ---- The CPU. Memory is accessed a line at a time, so these reply in Reply::bytes_done with how many bytes
// they dealt with: at least those up to the end of the first line. The caller asks again for the rest.

// Replies with the little-endian value of the bytes done. `size` is 1 to 8.
struct Load {
  Address at;
  ByteCount size = word_size;
  MemoryOrder order = MemoryOrder::relaxed;
  VERBCHECK_OPERATION(Load, access, ignored);
};

// Replies 1 if the bytes done all hold `byte`.
struct Compare {
  Address at;
  ByteCount size = 0;
  std::uint8_t byte = 0;
  VERBCHECK_OPERATION(Compare, access, ignored);
};

// Stores the little-endian bytes of `pattern`, over and over: a fill has the same byte eight times.
struct Store {
  Address at;
  ByteCount size = word_size;
  std::uint64_t pattern = 0;
  MemoryOrder order = MemoryOrder::relaxed;
  bool write_combining = false;
  VERBCHECK_OPERATION(Store, access, awaited_by_order);
};

// The two ranges must not overlap.
struct Copy {
  Address to;
  Address from;
  ByteCount size = 0;
  bool write_combining = false;
  VERBCHECK_OPERATION(Copy, access, ignored);
};

enum class CpuAtomicKind : std::uint8_t { fetch_add, compare_swap, swap };

// On an aligned word, as one step. Replies with the old value.
struct CpuAtomic {
  CpuAtomicKind kind{};
  Address at;
  std::uint64_t operand = 0;
  std::uint64_t expected = 0;
  MemoryOrder order = MemoryOrder::full;
  VERBCHECK_OPERATION(CpuAtomic, access, awaited_by_order);
};

struct Fence {
  MemoryOrder order = MemoryOrder::full;
  VERBCHECK_OPERATION(Fence, call, awaited_by_order);
};

// Blocked until what the node's NICs have stored is visible in GPU memory.
struct FlushGpu {
  VERBCHECK_OPERATION(FlushGpu, call, ignored);
};

// ---- The side channel, outside RDMA

struct Signal {
  SignalId signal{};
  VERBCHECK_OPERATION(Signal, call, awaited);
};

struct WaitSignal {
  SignalId signal{};
  VERBCHECK_OPERATION(WaitSignal, call, ignored);
};

// A barrier is these two in turn: the second is blocked until all its parties have made the first.
struct EnterBarrier {
  BarrierId barrier{};
  VERBCHECK_OPERATION(EnterBarrier, call, awaited);
};

struct LeaveBarrier {
  BarrierId barrier{};
  VERBCHECK_OPERATION(LeaveBarrier, call, ignored);
};

// ---- Choice and time

// Replies with any value from 0 to `count` - 1.
struct Choose {
  std::uint64_t count = 1;
  // In a search with symbolic time, it can compare a symbol with `limit`. The reply is 0 for less. With a
  // count of 2 it is otherwise 1; with a count of 3, it is 1 for equal and 2 for greater.
  std::int64_t time = 0;
  std::int64_t limit = 0;

  bool compares_time() const { return time != 0; }
  VERBCHECK_OPERATION(Choose, call, ignored);
};

struct Compute {
  Nanoseconds time{};
  VERBCHECK_OPERATION(Compute, inert, ignored);
};

// Replies with whole nanoseconds since the start, or with a symbol; see Program::with_symbolic_time.
struct ReadClock {
  VERBCHECK_OPERATION(ReadClock, call, ignored);
};

struct BeginMeasure {
  MeasureId measure{};
  VERBCHECK_OPERATION(BeginMeasure, inert, ignored);
};

struct EndMeasure {
  MeasureId measure{};
  std::uint64_t warmup = 0;        // This many passes of each thread through the region are not counted.
  std::uint64_t per = 1;           // Latency is the time of a pass over this: 2 gives half a round trip.
  std::optional<ByteCount> bytes;  // What a pass moved; by default, the payload that the thread posted in it.
  std::optional<std::uint64_t> messages;  // Likewise; by default, the send-queue requests that it posted.
  VERBCHECK_OPERATION(EndMeasure, inert, ignored);
};

// ---- The thread itself

// Does nothing. A loop without other operations makes one now and then, so that no step is endless.
struct Idle {
  VERBCHECK_OPERATION(Idle, inert, ignored);
};

// Raises a violation that the program itself has found.
struct Fail {
  ViolationKind kind = ViolationKind::assertion;
  std::string message;
  VERBCHECK_OPERATION(Fail, call, ignored);
};

#undef VERBCHECK_OPERATION

template <class T>
concept Inert = T::category == Category::inert;
template <class T>
concept Access = T::category == Category::access;
template <class T>
concept NoAccess = T::category != Category::access;
template <class T>
concept Post = T::category == Category::post;
template <class T>
concept Opaque = T::category == Category::opaque;
template <class T>
concept Management = T::category == Category::management || Opaque<T>;
template <class T>
concept NeedsThread = !Management<T>;  // It cannot be a part of the set-up.
template <class T>
concept Call = T::category == Category::call || Management<T>;

}  // namespace op

using Operation =
    std::variant<op::Idle, op::PostSend, op::PostChain, op::PostReceive, op::Poll, op::Arm, op::TakeCqEvent,
                 op::TakeAsyncEvent, op::Load, op::Compare, op::Store, op::Copy, op::CpuAtomic, op::Fence,
                 op::FlushGpu, op::Signal, op::WaitSignal, op::EnterBarrier, op::LeaveBarrier, op::Choose,
                 op::Compute, op::ReadClock, op::BeginMeasure, op::EndMeasure, op::Fail, op::CreateBuffer,
                 op::Register, op::Deregister, op::Remap, op::CreateCq, op::DestroyCq, op::CreateSrq,
                 op::ArmSrq, op::CreateQp, op::Connect, op::ChangeQp, op::AllocateWindow, op::NextWindowKey,
                 op::FreeWindow>;

struct Reply {
  bool blocked = false;  // Nothing was done: ask again later.
  std::int64_t value = 0;
  ByteCount bytes_done = 0;
  Completion completion;
  AsyncEvent event;

  bool operator==(const Reply&) const = default;
};

// For std::visit.
template <class T, class... Types>
constexpr bool is_any_of = (std::is_same_v<T, Types> || ...);

template <class... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};
template <class... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

}  // namespace verbcheck
