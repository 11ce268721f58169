// The conditions and observations at the end of an execution.
#include "model/host/execution.hpp"
#include "model/host/whole_times.hpp"

namespace verbcheck::model {
namespace {

class MemoryAtEnd : public FinalMemory {
 public:
  MemoryAtEnd(const HostMemory& memory, std::vector<Extent>* loaded) : memory_(memory), loaded_(loaded) {}

  std::uint64_t load(Address at, ByteCount size) override {
    return memory_.bytes(locate(at, size).pages).load(at.offset, size);
  }

  bool filled(Address at, ByteCount size, std::uint8_t byte) override {
    const Extent extent = locate(at, size);
    return !memory_.bytes(extent.pages).first_unlike(extent.span, repeated(byte));
  }

 protected:
  const HostMemory& memory() const { return memory_; }

 private:
  Extent locate(Address at, ByteCount size) {
    const Extent extent = memory_.locate(at, size);
    if (loaded_ != nullptr) loaded_->push_back(extent);
    return extent;
  }

  const HostMemory& memory_;
  std::vector<Extent>* loaded_;
};

// The results of the comparisons of times, in the order in which they are made.
using Branch = std::vector<std::uint64_t>;

// Follows one branch. Beyond its end it takes the first possible result, and adds the others to `open`.
class SymbolicEnd final : public MemoryAtEnd {
 public:
  SymbolicEnd(const HostMemory& memory, SymbolicClock clock, Branch branch, std::vector<Branch>& open)
      : MemoryAtEnd(memory, nullptr), clock_(std::move(clock)), branch_(std::move(branch)), open_(open) {}

  std::uint64_t load(Address at, ByteCount size) override {
    require_whole_times(memory(), memory().locate(at, size), false);
    return MemoryAtEnd::load(at, size);
  }

  bool filled(Address at, ByteCount size, std::uint8_t byte) override {
    require_whole_times(memory(), memory().locate(at, size), true);
    return MemoryAtEnd::filled(at, size, byte);
  }

  std::uint64_t choose(const op::Choose& comparison) override {
    if (made_ == branch_.size()) {
      for (std::uint64_t choice = comparison.count; choice-- > 0;) {
        if (clock_.allows(comparison, choice)) open_.emplace_back(branch_).push_back(choice);
      }
      branch_ = std::move(open_.back());
      open_.pop_back();
    }
    clock_.choose(comparison, branch_[made_]);
    return branch_[made_++];
  }

 private:
  SymbolicClock clock_;
  Branch branch_;
  std::size_t made_ = 0;
  std::vector<Branch>& open_;
};

}  // namespace

Outcome Execution::finish(std::vector<Extent>* loaded) const {
  if (symbolic_clock_) return finish_at_all_times(*symbolic_clock_);
  MemoryAtEnd memory(machine_.memory(), loaded);
  return program_->finish(threads_, memory);
}

// After a violation, the clock's log holds the branch that has failed.
Outcome Execution::finish_at_all_times(const SymbolicClock& clock) const {
  ReadingLog* const log = clock.log();
  const std::size_t logged = log != nullptr ? log->size() : 0;
  std::optional<Outcome> first;
  for (std::vector<Branch> open(1); !open.empty();) {
    if (log != nullptr) log->cut_to(logged);
    SymbolicEnd end(machine_.memory(), clock, std::move(open.back()), open);
    open.pop_back();
    const Outcome outcome = program_->finish(threads_, end);
    if (!first) first = outcome;
    if (outcome != *first || std::ranges::any_of(outcome, TimeTerms::is_symbol)) clock.give_up_outcomes();
  }
  return clock.keeps_outcomes() ? first.value_or(Outcome{}) : Outcome{};
}

}  // namespace verbcheck::model
