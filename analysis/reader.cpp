#include "verbcheck/analysis/reader.hpp"

#include "verbcheck/analysis/read/devinfo.hpp"
#include "verbcheck/analysis/read/table.hpp"
#include "verbcheck/analysis/results.hpp"

namespace verbcheck::analysis {
namespace {

Tables tables_in(const files::TextFile& file) {
  if (auto tables = read_perftest_json(file)) return std::move(*tables);
  if (auto tables = read_csv(file)) return std::move(*tables);
  return read_printed_tables(file);
}

Measurements read_foreign(const files::TextFile& file, const Hints& hints) {
  Tables tables = tables_in(file);
  Measurements found{.devices = read_devinfo(file), .notes = std::move(tables.notes)};
  for (const Table& table : tables.tables) interpret(table, file.name, hints, found);
  return found;
}

[[noreturn]] void refuse_as_empty(const files::TextFile& file, const Measurements& found) {
  for (const std::vector<Notice>* notices : {&found.unread, &found.notes}) {
    if (notices->empty()) continue;
    throw files::InputError(notices->front().place,
                            "no row of the file could be read: " + notices->front().text);
  }
  throw files::InputError(
      {file.name},
      "found no measurements; expected the output of perftest, OSU, fabtests, ucx_perftest, "
      "ibv_devinfo -v or verbcheck run --json, or CSV with a size and a latency or bandwidth");
}

}  // namespace

Measurements read_measurements(const files::TextFile& file, const Hints& hints) {
  const std::vector<Result> results = read_results(file);
  Measurements found =
      results.empty() ? read_foreign(file, hints) : measurements_in(results, Metrics::telling);
  if (!results.empty() && found.sweeps.empty() && found.unread.empty()) {
    throw files::InputError({file.name},
                            "this result has no measures; expected a run of a scenario with 'measure'");
  }
  if (found.sweeps.empty() && found.devices.empty()) refuse_as_empty(file, found);
  return found;
}

}  // namespace verbcheck::analysis
