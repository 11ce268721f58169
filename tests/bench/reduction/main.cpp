// reduction_soak FIRST_SEED COUNT [MOST_STATES]
// Compares the reduced search with the unreduced one on COUNT generated scenarios that the latter can finish.
#include <fmt/core.h>

#include <string>

#include "model/check/enabled_moves.hpp"
#include "support/generator.hpp"
#include "support/loaded.hpp"

namespace verbcheck::test {
namespace {

// The squares of the numbers of enabled moves, added up along one execution; 0 if nothing can happen. It
// grows with the number of unreduced states, and costs far less than a search that is cut off.
std::uint64_t breadth_of(const Loaded& loaded) {
  constexpr int longest_walk = 100;
  std::uint64_t breadth = 0;
  try {
    model::Execution state(loaded.program(), loaded.device);
    model::EnabledMoves enabled;
    for (int step = 0; step < longest_walk; ++step) {
      enabled.read(state, false);
      if (!enabled.can_go_on()) break;
      std::vector<model::Move> moves;
      enabled.list_all(state, moves);
      breadth += moves.size() * moves.size();
      std::erase_if(moves, [&](const model::Move& move) {
        const auto* event = std::get_if<model::Event>(&move);
        return event != nullptr && state.machine().is_optional(*event);
      });
      enabled.apply(state, moves.back(), nullptr);
    }
  } catch (const Violation&) {
    return breadth;
  }
  return breadth;
}

// It has faults, allowed errors, GPU memory, Arm, write combining, a shared receive queue, registration, the
// life cycle or a group of threads.
bool goes_beyond_the_core(const std::string& yaml) {
  const auto has = [&](const char* text) { return yaml.find(text) != std::string::npos; };
  return std::ranges::any_of(
      std::initializer_list<const char*>{"faults: {kinds", "completion-error", "memory: gpu", "cpu: arm",
                                         "write_combining", "srq: pool",
                                         "register:", "drain:", "reset:", "destroy:", "as: me"},
      has);
}

int soak(std::uint64_t seed, std::uint64_t count, std::uint64_t most_states) {
  constexpr std::uint64_t states_for_breadth = 8;  // Few that are broader have so few states.
  constexpr std::uint64_t most_differences = 3;
  std::uint64_t compared = 0;
  std::uint64_t beyond_core = 0;
  std::uint64_t left_out = 0;
  std::uint64_t different = 0;
  for (; compared < count && different < most_differences; ++seed) {
    const Generated generated = generate_any(seed);
    std::optional<std::string> difference;
    try {
      const Loaded loaded(generated.yaml, generated.profile);
      const std::uint64_t breadth = breadth_of(loaded);
      if (breadth != 0 && breadth * states_for_breadth <= most_states)
        difference = reduction_difference(loaded, most_states);
    } catch (const std::exception& error) {
      difference = error.what();
    }
    ++(difference ? compared : left_out);
    if (!difference) continue;
    beyond_core += goes_beyond_the_core(generated.yaml) ? 1 : 0;
    if (compared % 5000 == 0) fmt::print(stderr, "{} compared, up to seed {}\n", compared, seed);
    if (difference->empty()) continue;
    ++different;
    fmt::print("# seed {} on {}: {}\n{}\n", seed, generated.profile, *difference, generated.yaml);
    std::fflush(stdout);
  }
  fmt::print(
      "{} compared, {} different; {} of them go beyond the core; {} more were too large, or did not start\n",
      compared, different, beyond_core, left_out);
  return different == 0 ? 0 : 1;
}

}  // namespace
}  // namespace verbcheck::test

int main(int argc, char** argv) {
  if (argc < 3) {
    fmt::print(stderr, "usage: reduction_soak FIRST_SEED COUNT [MOST_STATES]\n");
    return 2;
  }
  return verbcheck::test::soak(std::stoull(argv[1]), std::stoull(argv[2]),
                               argc > 3 ? std::stoull(argv[3]) : 800);
}
