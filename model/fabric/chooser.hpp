// The one source of chance in a timed run. Every delay, split, thread switch and fault is a choice with a
// key, and its answer 0 means that nothing unusual happens. A run is fixed by its inputs and the other
// answers, so a list of those replays it, and a shorter list is a simpler run.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "model/device/split_mix.hpp"
#include "transport/enum_set.hpp"
#include "transport/ids.hpp"
#include "transport/violation.hpp"

namespace verbcheck::model {

// Traces hold these by their spellings.
enum class ChoiceKind : std::uint8_t {
  delay,           // A stage of a request comes late.
  split,           // A message is stored or read in pieces.
  second_store,    // A message is stored twice.
  deferred_store,  // A small SEND is stored only by the poll that takes its completion.
  thread_switch,
  connection_event,  // An event of the connection manager comes late.
  oversleep,
  nic,  // Which NIC a connection takes.
  // Faults, which share a budget.
  dead_peer,
  link_down,
  port_flap,
  lost_datagram,
  lost_ack,
  failed_call,
};
Spellings spellings(ChoiceKind);
using ChoiceKinds = EnumSet<ChoiceKind>;

inline constexpr ChoiceKinds fault_choices{ChoiceKind::dead_peer, ChoiceKind::link_down,
                                           ChoiceKind::port_flap, ChoiceKind::lost_datagram,
                                           ChoiceKind::lost_ack,  ChoiceKind::failed_call};
inline constexpr ChoiceKinds every_choice = ChoiceKinds::from_bits(~0U);

// The numbers must not depend on other answers, or taking one decision away would move the rest. A queue
// pair, a request's number in it and a stage make a good key; a count of all choices so far does not.
struct ChoiceKey {
  ChoiceKind kind{};
  std::array<std::uint64_t, 3> numbers{};

  auto operator<=>(const ChoiceKey&) const = default;  // NOLINT(modernize-use-nullptr): misreads the default
};

struct Decision {
  ChoiceKey key;
  std::uint64_t answer = 0;  // Never 0. Its meaning is the caller's.

  bool operator==(const Decision&) const = default;
};

// A call that a cause points to. Under `exec`, `node` is the caller's context.
struct CauseSite {
  std::string role;  // "posted"
  NodeId node{};
  Site site = Site::none;
};

// What a decision did, for a report. Its kind is its key's.
struct Cause {
  ChoiceKey key;
  std::string message;
  std::vector<CauseSite> sites;
};

// Gives the same numbers on every machine, which the standard distributions do not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits() { return split_mix(state_); }
  std::uint64_t below(std::uint64_t count) { return bits() % count; }
  double fraction() { return static_cast<double>(bits() >> 11) * 0x1p-53; }  // At least 0, and below 1.
  bool chance(double probability) { return fraction() < probability; }
  // From `least`, which is not 0, to `most`. Each doubling between the two is as likely as any other.
  std::uint64_t scale(std::uint64_t least, std::uint64_t most);

 private:
  std::uint64_t state_;
};

class Chooser {
 public:
  // Answers are drawn from the seed and the key. Choices of other kinds than `kinds` get 0.
  static Chooser seeded(std::uint64_t seed, std::uint32_t fault_budget = 0, ChoiceKinds kinds = every_choice);
  // Every answer is 0.
  static Chooser friendly() { return {}; }
  // Answers with these decisions, and with 0 for any other key.
  static Chooser scripted(const std::vector<Decision>& decisions);

  // False if every further choice of that kind gets 0, so that the caller can skip its work.
  bool may_choose(ChoiceKind kind) const { return open_kinds_.has(kind); }

  // `draw(Random&)` returns the answer for a seed, and is not called in the other modes. A key that has had
  // a non-zero answer gets it again, and is recorded once; but a fault happens once, and then gets 0.
  template <class Draw>
  std::uint64_t choose(const ChoiceKey& key, Draw draw) {
    if (!may_choose(key.kind)) return 0;
    if (is_scripted_) return record(key, look_up(key));
    Random random = random_for(key);
    const auto answer = static_cast<std::uint64_t>(draw(random));
    return answer == 0 ? 0 : record(key, answer);
  }

  // For what a seed fixes for a whole run, such as how often it delays. Only `draw` functions may depend on
  // that, since it is not recorded.
  Random style(ChoiceKind kind) const { return random_for({kind, {~0ULL, ~0ULL, ~0ULL}}); }

  // The non-zero answers so far, in the order in which they were given.
  const std::vector<Decision>& decisions() const { return decisions_; }
  std::uint32_t faults() const { return faults_; }

  // Causes cost time, so they are kept only from this call on.
  void start_explaining() { is_explaining_ = true; }
  bool is_explaining() const { return is_explaining_; }
  // Says what a decision did, in place of anything said of it before. Does nothing unless explaining.
  void explain(Cause cause);
  // In the order of the decisions. Those that nobody explained are left out.
  std::vector<Cause> causes() const;

 private:
  Chooser() = default;

  Random random_for(const ChoiceKey& key) const {
    std::uint64_t state = Random(mixed_seed_ + index_of(key.kind)).bits();
    for (const std::uint64_t number : key.numbers) state = Random(state + number).bits();
    return Random(state);
  }
  std::uint64_t look_up(const ChoiceKey& key) const;
  std::uint64_t record(const ChoiceKey& key, std::uint64_t answer);

  std::uint64_t mixed_seed_ = 0;
  ChoiceKinds open_kinds_;
  std::uint32_t fault_budget_ = 0;
  std::uint32_t faults_ = 0;
  bool is_scripted_ = false;
  bool is_explaining_ = false;
  std::map<ChoiceKey, std::uint64_t> script_;
  std::map<ChoiceKey, std::uint64_t> given_;
  std::vector<Decision> decisions_;
  std::map<ChoiceKey, Cause> causes_;
};

}  // namespace verbcheck::model
