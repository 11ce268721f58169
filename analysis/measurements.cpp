#include "analysis/measurements.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include "transport/resources.hpp"

namespace verbcheck::analysis {
namespace {

template <class T>
void append(std::vector<T>& all, std::vector<T>& more) {
  for (T& item : more) all.push_back(std::move(item));
}

}  // namespace

Parameters parameters_for(const Settings& settings) {
  Parameters parameters;
  for (const auto& [setting, value] : settings) {
    if (setting <= Setting::oversubscription) parameters.emplace(name_of(setting), value);
    if (setting == Setting::service) parameters["unreliable"] = static_cast<Service>(value) != Service::rc;
  }
  return parameters;
}

Spellings spellings(Reason) {
  static constexpr std::string_view names[] = {"an option", "the file's name", "the other columns",
                                               "the program's defaults", "the profile"};
  return names;
}

void Measurements::add(Measurements more) {
  append(sweeps, more.sweeps);
  append(devices, more.devices);
  append(unread, more.unread);
  append(notes, more.notes);
}

std::string digest_of(const Sweep& sweep) {
  std::string text(name_of(sweep.metric));
  for (const Row& row : sweep.rows) text += fmt::format(" {} {:.6g}", row.size, row.value);
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

}  // namespace verbcheck::analysis
