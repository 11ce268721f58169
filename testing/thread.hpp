// What a thread's function can do. Each call records the caller's source line for reports.
//
// The function is run many times, and is stopped by an exception that is no std::exception. So it must act on
// what these calls return and nothing else, share no C++ variable that changes, and let that exception pass.
#pragma once

#include <exception>
#include <functional>
#include <map>
#include <optional>
#include <string_view>

#include "../transport/operation.hpp"
#include "handles.hpp"

namespace verbcheck::testing {
namespace engine {
class Channel;
struct Plan;
struct Step;
enum class Sight : std::uint8_t;
using Observations = std::map<ObservableId, std::int64_t>;

// How far a thread has come, not counting the failed passes of its loops.
struct Position {
  std::uint64_t depth = 0;
  std::uint64_t digest = 0;  // Of the replies.
};
}  // namespace engine

// Eight bytes that are sent inline.
struct Value {
  std::uint64_t number = 0;
};
inline Value value(std::uint64_t number) { return {number}; }

// A buffer, a value(), or {} for an empty message.
using Payload = std::variant<std::monostate, Buffer, Value>;

struct PostOptions {
  std::uint64_t id = 0;
  std::optional<std::uint32_t> imm;
  bool signaled = true;
  bool fence = false;
  bool inline_data = false;
  bool solicited = false;
  bool may_fail = false;  // On a full queue the post returns false. Otherwise that is a violation.
};

struct ReceiveOptions {
  std::uint64_t id = 0;
  bool may_fail = false;
};

class Thread;

// A polled entry, for use inside the thread's function. If it has failed, reading any field but the first
// four is an undefined-field violation.
class Entry {
 public:
  bool ok() const { return completion_.status == Status::success; }
  Status status() const { return completion_.status; }
  std::uint64_t id() const { return completion_.id; }
  bool is_from(const Connection& connection) const {
    return completion_.qp == connection.ends[0] || completion_.qp == connection.ends[1];
  }

  bool is_recv(Where where = Where::current()) const { return defined("is_recv", where).is_receive; }
  Opcode opcode(Where where = Where::current()) const { return defined("opcode", where).opcode; }
  ByteCount size(Where where = Where::current()) const { return defined("size", where).size; }
  bool has_imm(Where where = Where::current()) const { return defined("has_imm", where).has_immediate; }
  std::uint32_t imm(Where where = Where::current()) const { return defined("imm", where).immediate; }

 private:
  friend class Thread;
  Entry(Thread& thread, const Completion& completion) : thread_(&thread), completion_(completion) {}
  const Completion& defined(std::string_view field, Where where) const;

  Thread* thread_;
  Completion completion_;
};

class Thread {
 public:
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;

  // ---- Posting. Of `remote`, only the address counts: the size is that of the local side.
  bool write(const Connection& on, const Payload& local, Buffer remote, const PostOptions& options = {},
             Where where = Where::current());
  bool send(const Connection& on, const Payload& local = {}, const PostOptions& options = {},
            Where where = Where::current());
  bool read(const Connection& on, Buffer local, Buffer remote, const PostOptions& options = {},
            Where where = Where::current());
  bool fetch_add(const Connection& on, Word local, Word remote, std::uint64_t add,
                 const PostOptions& options = {}, Where where = Where::current());
  bool compare_swap(const Connection& on, Word local, Word remote, std::uint64_t expect, std::uint64_t swap,
                    const PostOptions& options = {}, Where where = Where::current());
  // A chain with one doorbell, whose requests may gather. Returns how many were accepted.
  std::size_t post(const Connection& on, std::vector<SendRequest> chain, bool may_fail = false,
                   Where where = Where::current());
  bool recv(const Connection& on, Buffer local = {}, const ReceiveOptions& options = {},
            Where where = Where::current());
  bool recv(SrqId on, Buffer local = {}, const ReceiveOptions& options = {}, Where where = Where::current());

  // ---- Completions
  Entry poll(Cq cq, Where where = Where::current());
  std::optional<Entry> try_poll(Cq cq, Where where = Where::current());
  // Waits for entries and drops them unread, so that their order makes no difference to the search.
  void reap(Cq cq, std::uint64_t count = 1, Where where = Where::current());
  void arm(Cq cq, bool solicited_only = false, Where where = Where::current());
  void wait_event(Cq cq, Where where = Where::current());
  // The node's asynchronous events.
  AsyncEvent wait_async(Where where = Where::current());
  std::optional<AsyncEvent> try_async(Where where = Where::current());

  // ---- The life cycle of the thread's own end of a connection
  void create(const Connection& on, Where where = Where::current());
  void connect(const Connection& on, Where where = Where::current());
  // To the error state: everything outstanding completes, flushed.
  void drain(const Connection& on, Where where = Where::current());
  // Both drop outstanding work without completions. After a reset, the end can be connected again.
  void reset(const Connection& on, Where where = Where::current());
  void destroy(const Connection& on, Where where = Where::current());

  // ---- The memory of the thread's own node
  std::uint64_t load(Word word, MemoryOrder order = MemoryOrder::relaxed, Where where = Where::current());
  bool test(const Condition& condition, Where where = Where::current());
  void store(Word word, std::uint64_t number, MemoryOrder order = MemoryOrder::relaxed,
             Where where = Where::current());
  void fill(Buffer buffer, std::uint64_t byte, Where where = Where::current());
  void copy(Buffer from, Buffer to, Where where = Where::current());
  void cpu_fence(MemoryOrder order = MemoryOrder::full, Where where = Where::current());
  // Waits until what the node's NICs have stored is visible in GPU memory.
  void gpu_flush(Where where = Where::current());
  // Both return the old value.
  std::uint64_t cpu_fetch_add(Word word, std::uint64_t add, Where where = Where::current());
  std::uint64_t cpu_compare_swap(Word word, std::uint64_t expect, std::uint64_t swap,
                                 Where where = Where::current());
  // Takes all keys of the buffer away, and gives it one that every peer knows.
  void deregister_memory(Buffer buffer, Where where = Where::current());
  void register_memory(Buffer buffer, Rights rights = every_right, Where where = Where::current());

  // ---- Spinning. A failed pass is forgotten, so it must leave nothing in the function's variables that the
  // next pass does not overwrite.
  void await(const Condition& condition, Where where = Where::current());
  // A pass that has posted, stored or taken an entry is not forgotten, and may change any variable.
  void await(const std::function<bool()>& done, Where where = Where::current());
  // Forgets every failed pass: for loops that post to look, such as on a remote lock.
  void retry(const std::function<bool()>& done, Where where = Where::current());

  // ---- Verdicts. Without a message, the report quotes the source line.
  void check(bool condition, std::string_view message = {}, Where where = Where::current());
  void check(const Condition& condition, std::string_view message = {}, Where where = Where::current());
  void observe(ObservableId observable, std::int64_t number, Where where = Where::current());

  // ---- The side channel, outside RDMA. It orders threads, not requests in flight.
  void signal(SignalId signal, Where where = Where::current());
  void wait_signal(SignalId signal, Where where = Where::current());
  void barrier(BarrierId barrier, Where where = Where::current());

  // ---- Choice and time. In a search, any amount of time can pass between two readings.
  std::uint64_t choose(std::uint64_t count, Where where = Where::current());
  void compute(Nanoseconds time, Where where = Where::current());
  Nanoseconds now(Where where = Where::current());
  void measure(MeasureId measure, const std::function<void()>& region, Where where = Where::current());

 private:
  friend class Entry;
  friend class engine::Channel;
  Thread(const engine::Plan& plan, ThreadId id, engine::Channel& channel);

  void run();
  Reply ask(Operation operation, Where where);
  Reply ask(engine::Step step, Where where);
  bool ask_about(const Condition& condition, engine::Sight sight, Where where);
  void loop(const std::function<bool()>& done, bool forgets_effects, Where where);
  bool post_one(const Connection& on, SendRequest request, const PostOptions& options, Where where);
  void fail(ViolationKind kind, std::string message, Where where);
  Site site_of(Where where);

  // These throw UsageError.
  Address own(Address at, Where where) const;
  Segments own(Buffer buffer, Where where) const;
  CqId own(Cq cq, Where where) const;
  std::size_t own_end(const Connection& connection, Where where) const;

  const engine::Plan& plan_;
  const ThreadId id_;
  const NodeId node_;
  engine::Channel& channel_;
  engine::Position position_;
  std::uint32_t open_loops_ = 0;
  std::uint64_t effects_ = 0;
  Site last_site_ = Site::none;
  const char* last_file_ = nullptr;
  Site last_loop_ = Site::none;  // That has forgotten a pass.
  engine::Observations observations_;
  std::exception_ptr stop_;  // What the channel threw. Catching it does not let the thread go on.
};

}  // namespace verbcheck::testing
