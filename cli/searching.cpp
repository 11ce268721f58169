#include "cli/searching.hpp"

#include "cli/interrupt.hpp"
#include "cli/options.hpp"

namespace verbcheck::cli {

model::SearchOptions search_options(const Arguments& arguments) {
  return {.reduce = !arguments.has(no_reduction_option),
          .seed = arguments.count(seed_option).value_or(0),
          .memory_limit = arguments.size(memory_limit_option),
          .interrupted = &interrupt_flag()};
}

model::SearchResult search(const Subject& subject, const model::SearchOptions& options) {
  model::SearchResult result = model::search(subject.program(), subject.profile.device, options);
  if (result.cut_off && interrupt_flag()) result.cut_off = stop_reason();
  return result;
}

}  // namespace verbcheck::cli
