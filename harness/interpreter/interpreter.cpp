#include "harness/interpreter/interpreter.hpp"

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>

#include "harness/interpreter/decoder.hpp"
#include "harness/interpreter/driver.hpp"
#include "harness/interpreter/search_time.hpp"
#include "harness/interpreter/stepper.hpp"
#include "harness/interpreter/survey.hpp"
#include "harness/interpreter/symmetry.hpp"

namespace verbcheck::harness {
namespace {

// Worked out when first asked for, since only a search asks. Reading takes no lock.
class MayAccessCache {
 public:
  explicit MayAccessCache(std::size_t thread_count) : rows_(thread_count) {}

  const MayAccess* find(ThreadId thread, std::uint32_t position) const {
    const Slot* row = rows_[index_of(thread)].load(std::memory_order_acquire);
    return row == nullptr ? nullptr : row[position].load(std::memory_order_acquire);
  }

  const MayAccess& keep(ThreadId thread, std::size_t position_count, std::uint32_t position,
                        MayAccess may_access) {
    const std::lock_guard lock(mutex_);
    if (const MayAccess* kept = find(thread, position)) return *kept;
    std::atomic<Slot*>& row = rows_[index_of(thread)];
    if (row.load() == nullptr) row.store(row_storage_.emplace_back(position_count).data());
    row.load()[position].store(&may_accesses_.emplace_back(std::move(may_access)));
    return may_accesses_.back();
  }

 private:
  using Slot = std::atomic<const MayAccess*>;

  std::vector<std::atomic<Slot*>> rows_;
  std::mutex mutex_;
  std::deque<std::vector<Slot>> row_storage_;
  std::deque<MayAccess> may_accesses_;
};

Reply perform_at_end(const Operation& operation, FinalMemory& memory) {
  if (const auto* load = std::get_if<op::Load>(&operation)) {
    return {.value = static_cast<std::int64_t>(memory.load(load->at, load->size)), .bytes_done = load->size};
  }
  if (const auto* compare = std::get_if<op::Compare>(&operation)) {
    return {.value = memory.filled(compare->at, compare->size, compare->byte), .bytes_done = compare->size};
  }
  if (const auto* comparison = std::get_if<op::Choose>(&operation))
    return {.value = static_cast<std::int64_t>(memory.choose(*comparison))};
  const auto& failure = std::get<op::Fail>(operation);
  throw Violation(failure.kind, failure.message);
}

class Interpreter final : public Program {
 public:
  explicit Interpreter(std::shared_ptr<const Image> image, TimeTerms* terms = nullptr)
      : shared_image_(std::move(image)),
        image_(*shared_image_),
        terms_(terms),
        may_accesses_(layout().threads.size()) {
    for (const Routine& routine : image_.thread_groups) {
      for (std::size_t member = 0; member < routine.member_count; ++member) {
        roles_.emplace_back(routine, member, layout().threads[roles_.size()].node).terms = terms;
      }
    }
  }

  const Layout& layout() const override { return image_.directory.layout; }

  ThreadState start(ThreadId thread, Coverage* coverage) const override {
    ThreadState state;
    Stepper(image_.directory, role(thread), state, coverage).start();
    return state;
  }

  void resume(ThreadId thread, ThreadState& state, const Reply& reply, Coverage* coverage) const override {
    Stepper(image_.directory, role(thread), state, coverage).resume(reply);
  }

  void resume_tracking(ThreadId thread, ThreadState& state, const Reply& reply, Dependency of_reply,
                       Dependencies& dependencies, Coverage* coverage) const override {
    Tracker tracker(role(thread), dependencies, of_reply);
    Stepper(image_.directory, role(thread), state, coverage).resume(reply, tracker);
  }

  OperandDependencies operand_dependencies(ThreadId thread, const ThreadState& state,
                                           const Dependencies& dependencies) const override {
    return harness::operand_dependencies(role(thread), poised(thread, state), dependencies);
  }

  void next(ThreadId thread, const ThreadState& state, Operation& operation) const override {
    Decoder(image_, role(thread), state).decode(operation);
  }

  Site site(ThreadId thread, const ThreadState& state) const override {
    return state.ended() ? Site::none : poised(thread, state).site;
  }

  ThreadState drive(ThreadId thread, Transport& transport) const override {
    return harness::drive(image_, role(thread), transport);
  }

  bool reads_completion(ThreadId thread, const ThreadState& state) const override {
    const Instruction& instruction = poised(thread, state);
    if (instruction.op != Op::poll) return true;
    // The first field, `found`, is 1 after any waiting poll.
    return instruction.output_count > 1;
  }

  const MayAccess& may_access(ThreadId thread, const ThreadState& state) const override {
    if (state.ended()) return nothing_;
    if (const MayAccess* known = may_accesses_.find(thread, state.position)) return *known;
    const NodeId node = layout().threads[index_of(thread)].node;
    return may_accesses_.keep(thread, role(thread).routine->code.size(), state.position,
                              survey(image_.directory, role(thread), node, state.position));
  }

  std::unique_ptr<const Program> with_symbolic_time(TimeTerms& terms) const override {
    if (std::ranges::none_of(image_.thread_groups, keeps_a_reading)) return nullptr;
    return std::make_unique<const Interpreter>(shared_image_, &terms);
  }

  void list_times(ThreadId thread, const ThreadState& state, const SearchClock& clock,
                  std::vector<std::int64_t>& times) const override {
    search_time().list_times(thread, state, clock, times);
  }

  bool publishes_time(ThreadId thread, const ThreadState& state) const override {
    return search_time().publishes_time(thread, state);
  }

  void normalise_times(std::span<ThreadState> threads, SearchClock& clock) const override {
    search_time().normalise(threads, clock);
  }

  std::vector<SymmetricGroup> symmetric_groups() const override { return symmetries().groups(); }
  void make_relative(ThreadId thread, ThreadState& state) const override {
    symmetries().make_relative(thread, state);
  }

  Outcome finish(std::span<const ThreadState> threads, FinalMemory& memory) const override {
    const EndedThreads ended{roles_, threads};
    for (const Routine& routine : image_.finals) {
      for (std::size_t member = 0; member < routine.member_count; ++member) {
        run_at_end({routine, member}, ended, memory);
      }
    }
    Outcome outcome;
    for (const Routine& routine : image_.observations) {
      outcome.push_back(run_at_end({routine, 0}, ended, memory).values[routine.exports[0]]);
    }
    return outcome;
  }

  std::size_t site_count() const override { return image_.sites.size(); }

  SourceLocation where(Site site) const override {
    return index_of(site) < site_count() ? image_.sites[index_of(site)] : SourceLocation{};
  }

  std::vector<Site> unreached(const Coverage& coverage) const override {
    const auto is_reached = [&](Site site) { return site == Site::none || coverage[index_of(site)] != 0; };
    std::vector<Site> sites;
    for (const auto& [site, parent] : image_.steps) {
      if (!is_reached(site) && is_reached(parent)) sites.push_back(site);
    }
    std::ranges::sort(sites);
    sites.erase(std::unique(sites.begin(), sites.end()), sites.end());
    return sites;
  }

 private:
  const Role& role(ThreadId thread) const { return roles_[index_of(thread)]; }

  const SearchTime& search_time() const {
    std::call_once(has_search_time_, [&] { search_time_.emplace(image_, roles_); });
    return search_time_.value();
  }

  const Instruction& poised(ThreadId thread, const ThreadState& state) const {
    return role(thread).code[state.position];
  }

  const GroupSymmetries& symmetries() const {
    std::call_once(has_symmetries_, [&] { symmetries_.emplace(image_, roles_); });
    return symmetries_.value();
  }

  ThreadState run_at_end(Role role, const EndedThreads& ended, FinalMemory& memory) const {
    role.terms = terms_;
    ThreadState state;
    Stepper stepper(image_.directory, role, state, nullptr, &ended);
    stepper.start();
    Operation operation;
    try {
      while (!state.ended()) {
        Decoder(image_, role, state).decode(operation);
        stepper.resume(perform_at_end(operation, memory));
      }
    } catch (Violation& violation) {
      violation.site = role.code[state.position].site;
      throw;
    }
    return state;
  }

  std::shared_ptr<const Image> shared_image_;
  const Image& image_;
  TimeTerms* terms_;
  std::vector<Role> roles_;
  MayAccess nothing_;
  mutable MayAccessCache may_accesses_;
  mutable std::once_flag has_search_time_;
  mutable std::optional<SearchTime> search_time_;
  mutable std::once_flag has_symmetries_;
  mutable std::optional<GroupSymmetries> symmetries_;
};

}  // namespace

std::shared_ptr<const Program> interpret(Image image) {
  return std::make_shared<const Interpreter>(std::make_shared<const Image>(std::move(image)));
}

}  // namespace verbcheck::harness
