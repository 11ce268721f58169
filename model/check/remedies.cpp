#include "model/check/remedies.hpp"

#include "model/check/story.hpp"

namespace verbcheck::model {
namespace {

// A limit on states gives the same answer on every machine. The limit on time is for programs whose states
// are costly.
constexpr std::uint64_t remedy_search_states = 20'000;
constexpr std::chrono::milliseconds remedy_search_time(400);

}  // namespace

std::vector<Guarantees> proven_remedies(const Program& program, const DeviceTraits& device,
                                        const Schedule& schedule, const SearchFunction& search) {
  std::vector<Guarantees> tried;
  const auto passes_with = [&](Guarantees added) {
    if (added.empty() || std::ranges::count(tried, added) != 0) return false;
    tried.push_back(added);
    DeviceTraits stronger = device;
    stronger.guarantees |= added;
    const SearchResult result = search(
        stronger, {.shrink = false, .time_limit = remedy_search_time, .state_limit = remedy_search_states});
    return result.exhaustive && result.findings.counterexamples.empty();
  };

  std::vector<Guarantees> remedies;
  Guarantees several;
  for (const Guarantee guarantee : preventing_guarantees(program, device, schedule)) {
    if (passes_with({guarantee})) remedies.push_back({guarantee});
    several.add(guarantee);
  }
  if (!remedies.empty() || several.empty()) return remedies;

  // A protocol that was written for an ordinary RC device may need several of its guarantees together.
  several |= (DeviceTraits{}.guarantees | Guarantees{Guarantee::send_placement}) - device.guarantees;
  if (!passes_with(several)) return {};
  // Guarantees are dropped from the last, so that those of rc stay where there is a choice.
  for (std::size_t i = all_of<Guarantee>().size(); i-- > 0;) {
    const Guarantees fewer = several - Guarantees{id_at<Guarantee>(i)};
    if (passes_with(fewer)) several = fewer;
  }
  return {several};
}

}  // namespace verbcheck::model
