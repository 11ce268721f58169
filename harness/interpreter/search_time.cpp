#include "harness/interpreter/search_time.hpp"

#include "harness/interpreter/arithmetic.hpp"
#include "harness/interpreter/deadlines.hpp"

namespace verbcheck::harness {
namespace {

constexpr std::int64_t hour_ns = std::chrono::nanoseconds(std::chrono::hours(1)).count();

// A leap is a reading beyond every known deadline. Where times are stored or sent, each leap makes new
// states, so only this many are made without a comparison that asks for one.
constexpr std::int64_t idle_leaps = 2;

}  // namespace

SearchTime::SearchTime(const Image& image, std::span<const Role> roles)
    : roles_(roles), first_routine_(image.thread_groups.data()) {
  for (const Routine& routine : image.thread_groups) flows_.emplace_back(routine, uses_);
  const bool is_bounded = uses_.longest <= unbounded / 4;
  leap_ns_ = is_bounded ? 2 * (uses_.longest / picoseconds_per_ns + 1) : hour_ns;
  if (uses_.leaks) leap_ns_ = std::max(leap_ns_, hour_ns);
  if (!uses_.leaks) return;
  std::set<std::int64_t> waits;
  for (const std::int64_t first : uses_.constants) {
    waits.insert(first / picoseconds_per_ns);
    for (const std::int64_t second : uses_.constants) {
      if (second < first) waits.insert((first + second) / picoseconds_per_ns);
    }
  }
  waits_ns_.assign(waits.begin(), waits.end());
}

void SearchTime::list_times(ThreadId thread, const ThreadState& state, const SearchClock& clock,
                            std::vector<std::int64_t>& times) const {
  const Role& role = roles_[index_of(thread)];
  if (role.code[state.position].output_count == 0) return;
  const bool has_all = find_deadlines(role, state, clock.now, times);
  if (!uses_.leaks && !uses_.accumulates) return times.push_back(clock.now + leap_ns_);

  // A leap from a time that is held somewhere can be made only once, however often a loop reads the clock.
  std::int64_t held = clock.published;
  const std::span<const TimeFact> facts = flow_of(thread).facts_at(state.position);
  for (std::size_t i = 0; i < facts.size(); ++i) {
    if (facts[i].kind == TimeFact::Kind::instant) held = std::max(held, state.values[i] / picoseconds_per_ns);
  }
  if (!has_all || !uses_.leaks) times.push_back(held + leap_ns_);
  // The value that is not known yet may be a time that another thread has stored, with a constant added there
  // or here.
  for (const std::int64_t wait : has_all ? std::span<const std::int64_t>() : waits_ns_) {
    for (const std::int64_t time : {held + wait, held + wait + 1}) {
      if (time > clock.now) times.push_back(time);
    }
  }
  if (uses_.leaks && clock.now < idle_leaps * leap_ns_) times.push_back(clock.now + leap_ns_);
}

// Comparisons see only the order of instants and the gaps between them, and no more of a long gap than that
// it is long.
void SearchTime::normalise(std::span<ThreadState> threads, SearchClock& clock) const {
  if (uses_.leaks) return;
  const std::int64_t long_gap = uses_.accumulates ? unbounded : leap_ns_ / 2 * picoseconds_per_ns;
  std::int64_t start = 0;
  clock.now *= picoseconds_per_ns;
  std::vector<std::int64_t*> instants{&clock.now};
  if (uses_.compares_with_start) instants.push_back(&start);
  for (std::size_t thread = 0; thread < threads.size(); ++thread) {
    const std::span<const TimeFact> facts =
        flow_of(id_at<ThreadId>(thread)).facts_at(threads[thread].position);
    for (std::size_t i = 0; i < facts.size(); ++i) {
      std::int64_t& value = threads[thread].values[i];
      if (facts[i].kind == TimeFact::Kind::instant) instants.push_back(&value);
      if (facts[i].kind == TimeFact::Kind::interval) value = std::clamp(value, -long_gap, long_gap);
    }
  }
  std::ranges::sort(instants, {}, [](const std::int64_t* instant) { return *instant; });
  std::int64_t before = *instants.front();
  std::int64_t place = 0;
  for (std::int64_t* instant : instants) {
    place = apply(Operator::add, place, std::min(apply(Operator::subtract, *instant, before), long_gap));
    before = *instant;
    *instant = place;
  }
  clock.published = start;  // Nothing is published, so the hash has room here.
}

}  // namespace verbcheck::harness
