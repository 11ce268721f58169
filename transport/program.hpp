// A protocol as every scheduler sees it. The program is immutable, and safe to share between system threads;
// all that changes as a thread runs is in its ThreadState, which the explorer copies and hashes.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "dependencies.hpp"
#include "layout.hpp"
#include "may_access.hpp"
#include "symmetry.hpp"
#include "transport.hpp"

namespace verbcheck {

class TimeTerms;

// A thread is always poised at an operation, which means that this is its next, or it has ended. Values that
// will not be read again are 0, so a pass of a spin loop that finds nothing new ends in an equal state.
struct ThreadState {
  static constexpr std::uint32_t end_position = 0xffffffff;

  std::uint32_t position = 0;
  InlineList<std::int64_t, 12> values;

  bool ended() const { return position == end_position; }
  bool operator==(const ThreadState&) const = default;
};

struct SourceLocation {
  std::string file;
  int line = 0;
  int column = 0;
  std::string text;  // The step in a few words, such as "await u64(flag) == 1".
};

// One flag for each site, set when a thread reaches it.
using Coverage = std::vector<std::uint8_t>;

// The values of Layout::observed at the end of an execution.
using Outcome = std::vector<std::int64_t>;

// Any node's memory, once an execution has ended. Both throw an out-of-bounds Violation.
class FinalMemory {
 public:
  virtual ~FinalMemory() = default;
  virtual std::uint64_t load(Address at, ByteCount size) = 0;
  virtual bool filled(Address at, ByteCount size, std::uint8_t byte) = 0;
  // Only a program with symbolic time asks this, to compare a time.
  virtual std::uint64_t choose(const op::Choose&) { return 0; }
};

// The time of an execution in a search, in nanoseconds. All nodes share it.
struct SearchClock {
  std::int64_t now = 0;  // The latest reading.
  // What `now` was when a thread last stored or posted a value that comes from the clock.
  std::int64_t published = 0;
};

class Program {
 public:
  virtual ~Program() = default;

  virtual const Layout& layout() const = 0;

  // Both run the thread's own computation up to its next operation. They depend on their arguments alone and
  // never throw for what the thread does: the reduction also tries replies that may never come.
  virtual ThreadState start(ThreadId thread, Coverage* coverage) const = 0;
  virtual void resume(ThreadId thread, ThreadState& state, const Reply& reply, Coverage* coverage) const = 0;

  // Writes the operation at which the thread is poised. Where the thread has come to bad input, such as a
  // division by zero, this throws that error.
  virtual void next(ThreadId thread, const ThreadState& state, Operation& operation) const = 0;
  virtual Site site(ThreadId thread, const ThreadState& state) const = 0;

  // For a thread on a weakly ordered CPU. The first is `resume`, which also keeps `dependencies` up to date.
  // A dependency that a program leaves out orders nothing, which can only add executions.
  virtual void resume_tracking(ThreadId thread, ThreadState& state, const Reply& reply, Dependency of_reply,
                               Dependencies& dependencies, Coverage* coverage) const = 0;
  virtual OperandDependencies operand_dependencies(ThreadId thread, const ThreadState& state,
                                                   const Dependencies& dependencies) const = 0;

  // Steps one thread from its start to its end, where other system threads do the same for the rest.
  virtual ThreadState drive(ThreadId thread, Transport& transport) const;

  // For a thread that is poised at a waiting Poll. False only if it uses no field of the completion.
  virtual bool reads_completion(ThreadId thread, const ThreadState& state) const = 0;
  virtual const MayAccess& may_access(ThreadId thread, const ThreadState& state) const = 0;

  // Whether `resume` may be called with replies that no execution gives, to look ahead. If not, the reduction
  // relies on `may_access` alone.
  virtual bool takes_any_reply() const { return true; }

  // Any amount of time can pass in a search. This gives the same program with symbolic times, with which a
  // search covers every reading; see time_terms.hpp. Null if it uses no reading, or cannot compute with
  // symbols. The terms must outlive the result.
  virtual std::unique_ptr<const Program> with_symbolic_time(TimeTerms&) const { return nullptr; }

  // Otherwise a search tries a sample of the readings, with the help of the next three. For a thread that is
  // poised at ReadClock, this adds the readings after `clock.now` that are worth trying, in any order.
  virtual void list_times(ThreadId, const ThreadState&, const SearchClock&,
                          std::vector<std::int64_t>&) const {}
  // Whether the poised operation may show a reading to other threads.
  virtual bool publishes_time(ThreadId, const ThreadState&) const { return false; }
  // Rewrites a copy of a state, to be hashed, so that states which differ only in times that no comparison
  // tells apart become equal.
  virtual void normalise_times(std::span<ThreadState>, SearchClock&) const {}

  // A search takes two states for one if they differ only by an exchange of members of such a group.
  virtual std::vector<SymmetricGroup> symmetric_groups() const { return {}; }
  // Rewrites a copy of a member's state, to be hashed, so that it does not show which member it is.
  virtual void make_relative(ThreadId, ThreadState&) const {}

  // Throws a Violation, with its site, if a final condition is false.
  virtual Outcome finish(std::span<const ThreadState> threads, FinalMemory& memory) const = 0;

  virtual std::size_t site_count() const = 0;
  virtual SourceLocation where(Site site) const = 0;

  // The outermost steps that `coverage` never reached, less those that parameters alone switch off.
  virtual std::vector<Site> unreached(const Coverage& coverage) const = 0;
};

}  // namespace verbcheck
