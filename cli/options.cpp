#include "cli/options.hpp"

#include <sched.h>

#include "files/members.hpp"
#include "model/profiles/catalog.hpp"

namespace verbcheck::cli {

Guarantees guarantees_in(const Arguments& arguments, const Option& option) {
  return files::members_named<Guarantee>(arguments.all(option), "guarantee", {std::string(option.name)});
}

model::Profile chosen_profile(const Arguments& arguments, const char* fallback) {
  const std::string name = arguments.text(profile_option).value_or(fallback);
  return model::adjusted(model::find_profile(name, {}, {std::string(profile_option.name)}),
                         guarantees_in(arguments, assume_option), guarantees_in(arguments, without_option));
}

unsigned chosen_jobs(const Arguments& arguments, unsigned fallback) {
  const auto jobs = static_cast<unsigned>(arguments.count(jobs_option, 0, CPU_SETSIZE).value_or(fallback));
  if (jobs != 0) return jobs;
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<unsigned>(CPU_COUNT(&cores)) : 1;
}

}  // namespace verbcheck::cli
