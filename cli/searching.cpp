#include "verbcheck/cli/searching.hpp"

#include "verbcheck/cli/interrupt.hpp"
#include "verbcheck/cli/options.hpp"

namespace verbcheck::cli {

model::SearchOptions search_options(const Arguments& arguments) {
  return {.reduce = !arguments.has(no_reduction_option),
          .seed = arguments.count(seed_option).value_or(0),
          .time_limit = arguments.time(time_limit_option),
          .memory_limit = arguments.size(memory_limit_option),
          .interrupted = &interrupt_flag()};
}

}  // namespace verbcheck::cli
