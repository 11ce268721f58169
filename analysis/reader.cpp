#include "analysis/reader.hpp"

#include "analysis/read/collector.hpp"
#include "analysis/read/devinfo.hpp"
#include "analysis/read/words.hpp"
#include "analysis/results.hpp"

namespace verbcheck::analysis {
namespace {

Measurements read_foreign(const files::TextFile& file, const Hints& hints) {
  Measurements found{.devices = read_devinfo(file)};
  Collector collector(file.name, hints, found);
  if (!read_perftest_json(file, collector) && !read_csv(file, collector)) {
    read_printed_tables(file, collector);
    read_nccl_tables(file, collector);
  }
  return found;
}

[[noreturn]] void refuse_as_empty(const files::TextFile& file, const Measurements& found) {
  if (contains(file.text, "\"format\"") && contains(file.text, "\"verdict\"")) {
    throw files::InputError({file.name, 1, 1},
                            "a result of verbcheck must begin with its '{'; delete the text before that");
  }
  for (const std::vector<Notice>* notices : {&found.unread, &found.notes}) {
    if (notices->empty()) continue;
    throw files::InputError(notices->front().place,
                            "no row of the file could be read: " + notices->front().text);
  }
  throw files::InputError(
      {file.name},
      "found no measurements; expected the output of perftest, OSU, IMB, nccl-tests, fabtests, ucx_perftest, "
      "ibv_devinfo -v or verbcheck run --json, or CSV with a size and a latency or bandwidth");
}

}  // namespace

Measurements read_measurements(const files::TextFile& file, const Hints& hints) {
  if (files::trimmed(file.text).empty()) throw files::InputError({file.name, 1, 1}, "the file is empty");
  const std::vector<Result> results = read_results(file);
  Measurements found =
      results.empty() ? read_foreign(file, hints) : measurements_in(results, Metrics::primary);
  if (!results.empty() && found.sweeps.empty() && found.unread.empty()) {
    throw files::InputError({file.name},
                            "this result has no measures; expected a run of a scenario with 'measure'");
  }
  if (found.sweeps.empty() && found.devices.empty()) refuse_as_empty(file, found);
  return found;
}

}  // namespace verbcheck::analysis
