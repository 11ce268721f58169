#include "analysis/read/collector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analysis/collective.hpp"
#include "analysis/read/cells.hpp"
#include "analysis/read/heading.hpp"
#include "files/quantity.hpp"
#include "files/spelling.hpp"

namespace verbcheck::analysis {
namespace {

bool could_print(const Benchmark& benchmark, const Table& table) {
  if (table.heading.tool && table.heading.tool != benchmark.tool) return false;
  const TableRow no_row;
  return table.columns.empty() || RowCells(table.columns, no_row).value_column(benchmark.metric);
}

Candidates candidates_for(const Table& table) {
  Candidates candidates;
  for (const Benchmark& benchmark : benchmarks()) {
    if (could_print(benchmark, table)) candidates.push_back(&benchmark);
  }
  return candidates;
}

[[noreturn]] void ask_for_benchmark(const Candidates& candidates, const files::Place& place) {
  constexpr std::size_t most_listed = 9;
  files::Names names;
  for (const Benchmark* candidate : candidates) names.push_back(candidate->name);
  const std::string choice =
      names.size() > most_listed ? fmt::format("such as {}", names.front()) : files::listed(names, "or");
  throw files::InputError(place,
                          fmt::format("neither the file nor its name says which benchmark printed these "
                                      "rows; give --benchmark NAME ({})",
                                      choice));
}

std::optional<std::string> job_of(const Benchmark& benchmark, const Settings& settings) {
  if (!is_collective(benchmark.scenario)) return std::nullopt;
  return fmt::format("{}, {} on {}", benchmark.name, files::counted(settings.at(Setting::ranks), "rank"),
                     files::counted(settings.at(Setting::nodes), "node"));
}

std::string title_of(const Benchmark& benchmark, const Settings& settings) {
  std::string title = job_of(benchmark, settings).value_or(std::string(benchmark.name));
  for (const auto& [setting, usual] : benchmark.defaults) {
    const std::int64_t value = settings.at(setting);
    if (value == usual || setting == Setting::iterations) continue;
    title += fmt::format(", {}", name_of(setting));
    if (setting != Setting::bidirectional && setting != Setting::rails)
      title += " " + format_setting(setting, value);
  }
  return title;
}

// A loop over sizes prints one table for each. A second sweep over the same sizes stays apart.
bool continues(const Sweep& sweep, const Sweep& more) {
  return sweep.title == more.title && sweep.settings == more.settings && sweep.caveats == more.caveats &&
         sweep.assumptions == more.assumptions &&
         (more.rows.size() == 1 || more.rows.front().size > sweep.rows.back().size);
}

}  // namespace

// What the file says counts first, then the options, then the file's name, then the program's defaults.
class Collector::Interpreter {
 public:
  Interpreter(const Table& table, const std::string& file, const Hints& hints)
      : table_(table), hints_(hints), sweep_{.source = file, .caveats = table.heading.caveats} {
    const Candidates candidates = candidates_for(table);
    in_name_ = heading_in_name(file, candidates);
    choose_benchmark(candidates);
    if (benchmark_) settle_settings();
  }

  // IMB begins every table with empty messages. They have no bandwidth to compare, and a collective need not
  // send them.
  void add(const TableRow& row) {
    const bool skips_empty = benchmark_ && benchmark_->tool == Tool::imb &&
                             (sweep_.metric == Metric::bandwidth || is_collective(sweep_.scenario));
    if (!skips_empty || row.cells.empty() || row.cells.front() != "0") sweep_.rows.push_back(read_row(row));
  }

  Sweep finish() { return std::move(sweep_); }

 private:
  void assume(std::string_view name, std::string_view value, Reason reason) {
    const Assumption assumption{std::string(name), std::string(value), reason};
    if (std::ranges::count(sweep_.assumptions, assumption) == 0) sweep_.assumptions.push_back(assumption);
  }

  void assume(Setting setting, std::int64_t value, Reason reason) {
    assume(name_of(setting), format_setting(setting, value), reason);
  }

  void choose_benchmark(const Candidates& candidates) {
    if (!table_.heading.benchmark.empty()) {
      benchmark_ = find_benchmark(table_.heading.benchmark);
    } else if (std::ranges::count(candidates, hints_.benchmark) != 0) {
      benchmark_ = hints_.benchmark;
      assume("benchmark", benchmark_->name, Reason::option);
    } else if (!in_name_.benchmark.empty()) {
      benchmark_ = find_benchmark(in_name_.benchmark);
      assume("benchmark", benchmark_->name, Reason::file_name);
    } else {
      ask_for_benchmark(candidates, {sweep_.source, table_.line});
    }
  }

  std::optional<std::int64_t> given(Setting setting) {
    const Settings& stated = table_.heading.settings;
    if (stated.contains(setting)) return stated.at(setting);
    for (const auto& [settings, reason] : {std::pair(&hints_.settings, Reason::option),
                                           std::pair(&std::as_const(in_name_.settings), Reason::file_name)}) {
      if (!settings->contains(setting)) continue;
      assume(setting, settings->at(setting), reason);
      return settings->at(setting);
    }
    return std::nullopt;
  }

  // Runs of any usual length have the same rate, and perftest's banner names a post list only if there is
  // one.
  bool goes_without_saying(Setting setting) const {
    return setting == Setting::iterations || setting == Setting::leaf || setting == Setting::rails ||
           setting == Setting::oversubscription ||
           (setting == Setting::post_list && table_.heading.settings.contains(Setting::cq_mod));
  }

  void settle_settings() {
    sweep_.settings = benchmark_->fixed;
    for (const auto& [setting, usual] : benchmark_->defaults) {
      const auto value = given(setting);
      sweep_.settings[setting] = value.value_or(usual);
      if (!value && !goes_without_saying(setting)) assume(setting, usual, Reason::tool_default);
    }
    for (const Setting setting : {Setting::mtu, Setting::link_layer}) {
      if (const auto value = given(setting)) sweep_.settings[setting] = *value;
    }
    if (is_collective(benchmark_->scenario)) {
      settle_ranks();
    } else if (benchmark_->tool == Tool::imb) {
      settle_pairs();
    }
    sweep_.title = title_of(*benchmark_, sweep_.settings);
    sweep_.job = job_of(*benchmark_, sweep_.settings);
    sweep_.scenario = benchmark_->scenario;
    sweep_.metric = benchmark_->metric;
  }

  // Ranks are taken to fill one node after another.
  void settle_ranks() {
    std::optional<std::int64_t> ranks = given(Setting::ranks);
    const std::optional<std::int64_t> nodes = given(Setting::nodes);
    std::optional<std::int64_t> each = ranks && nodes ? std::nullopt : given(Setting::ranks_per_node);
    if (!ranks && nodes && each) ranks = *nodes * *each;
    const files::Place place{sweep_.source, table_.line};
    if (!ranks || (!nodes && !each)) {
      throw files::InputError(place, fmt::format("the file does not tell where {} ran; give {}--set nodes=N",
                                                 benchmark_->name, ranks ? "" : "--set ranks=N and "));
    }
    const std::int64_t launched = *ranks + table_.heading.idle_ranks;
    if (!each) each = (launched + *nodes - 1) / *nodes;
    const std::int64_t used = (*ranks + *each - 1) / *each;
    if (used == 1) obstacle_ = "it ran inside one node, and so did not use the network";
    if (*ranks % used != 0)
      obstacle_ = fmt::format("its {} ranks are not spread evenly over {} nodes", *ranks, used);

    const std::optional<std::int64_t> nics = given(Setting::nics);
    const std::int64_t usual_nics = benchmark_->tool == Tool::nccl ? *ranks / used : 1;
    if (!nics) assume(Setting::nics, usual_nics, Reason::tool_default);
    sweep_.settings.insert(
        {{Setting::ranks, *ranks}, {Setting::nodes, used}, {Setting::nics, nics.value_or(usual_nics)}});
    if (used > 2 && sweep_.settings.at(Setting::leaf) == 0)
      sweep_.caveats.emplace_back(
          "all nodes are simulated on one switch; --set leaf=N and oversubscription=N state a tree");
  }

  void settle_pairs() {
    const Settings& stated = table_.heading.settings;
    if (sweep_.settings.contains(Setting::pairs) && stated.contains(Setting::ranks)) {
      sweep_.settings[Setting::pairs] = std::max<std::int64_t>(stated.at(Setting::ranks) / 2, 1);
      std::erase_if(sweep_.assumptions,
                    [](const Assumption& assumed) { return assumed.name == name_of(Setting::pairs); });
    }
    if (table_.heading.idle_ranks > 0)
      sweep_.caveats.emplace_back(
          "it used only the first ranks of its job, which may share a node; two nodes are simulated");
  }

  // With --column, any column can be the measurement.
  void keep_wanted_column(std::vector<Column>& columns) {
    const auto wanted = std::ranges::find(columns, hints_.column, &Column::title);
    if (wanted == columns.end()) return;
    Column column = as_measurement(*wanted, sweep_.metric);
    for (Column& other : columns) {
      if (other.role > Role::iterations) other.role = Role::other;
    }
    *wanted = std::move(column);
    assume("column", wanted->title, Reason::option);
  }

  Row read_row(const TableRow& row) {
    if (!benchmark_) throw BadRow("there is no scenario for " + files::in_quotes(table_.heading.benchmark));
    if (!obstacle_.empty()) throw BadRow(obstacle_);
    std::vector<Column> columns =
        table_.columns.empty() ? usual_columns(*benchmark_, row.cells.size()) : table_.columns;
    if (columns.empty())
      throw BadRow(
          fmt::format("{} prints no row of {}", benchmark_->name, files::counted(row.cells.size(), "cell")));
    keep_wanted_column(columns);
    RowCells cells(std::move(columns), row);
    if (!cells.value_column(sweep_.metric))
      throw BadRow(fmt::format("it lacks the {} that {} prints", name_of(sweep_.metric), benchmark_->name));
    cells.require_whole();

    const files::Place place{sweep_.source, row.line};
    for (const Role role : {Role::size, cells.value_column(sweep_.metric)->role}) {
      const std::optional<std::string> choice = cells.choose(role, place);
      if (choice && std::ranges::count(sweep_.caveats, *choice) == 0) sweep_.caveats.push_back(*choice);
    }
    Column* column = cells.value_column(sweep_.metric);
    const ByteCount size = size_of(cells, place);
    column->unit = unit_in(*column, cells, size, place);
    sweep_.is_median = column->role == Role::typical_latency;
    const double value = sweep_.metric == Metric::latency ? cells.latency() : cells.bandwidth(size);
    if (benchmark_->tool == Tool::nccl) {
      const double factor = bus_factor(sweep_.scenario, sweep_.settings.at(Setting::ranks));
      cells.require_bus_bandwidth(
          in_common_unit(factor * static_cast<double>(size) / value, Unit::megabytes));
    }
    return {row.line, size, value, parameters_of(cells, size)};
  }

  ByteCount size_of(RowCells& cells, const files::Place& place) {
    if (const auto size = cells.count(Role::size)) return *size;
    if (const auto size = given(Setting::size)) return *size;
    const auto size = cells.implied_size();
    if (!size)
      throw files::InputError(place, "the file does not tell the message size; give --set size=BYTES");
    assume(Setting::size, static_cast<std::int64_t>(*size), Reason::other_columns);
    return *size;
  }

  Unit unit_in(const Column& column, const RowCells& cells, ByteCount size, const files::Place& place) {
    const bool is_loose = column.unit == Unit::megabytes && !column.exact_unit;
    const bool counts_in_mebibytes = benchmark_->tool == Tool::perftest || benchmark_->tool == Tool::ucx;
    const Unit megabytes = counts_in_mebibytes ? Unit::mebibytes : Unit::megabytes;
    if (column.unit && !is_loose) return *column.unit;
    if (is_loose && table_.heading.tool) return megabytes;

    const Metric metric = column.role == Role::message_rate ? Metric::message_rate : sweep_.metric;
    const auto implied = column.role == Role::bandwidth ? cells.implied_unit(size) : std::nullopt;
    if (implied) return *implied;
    if (const auto unit = given(Setting::unit); unit && metric_of(static_cast<Unit>(*unit)) == metric) {
      return static_cast<Unit>(*unit);
    }
    if (!is_loose) {
      throw files::InputError(place,
                              fmt::format("the file does not tell the unit of its {}; give --set unit={} "
                                          "or another",
                                          name_of(metric), name_of(unit_of(metric))));
    }
    assume(name_of(Setting::unit), name_of(megabytes), Reason::tool_default);
    return megabytes;
  }

  Parameters parameters_of(const RowCells& cells, ByteCount size) const {
    Settings settings = sweep_.settings;
    settings[Setting::size] = static_cast<std::int64_t>(size);
    if (is_collective(sweep_.scenario)) {
      Parameters parameters = parameters_for(settings);
      parameters.insert(
          {{"on_gpus", benchmark_->tool == Tool::nccl}, {"size_is_block", benchmark_->size_is_block}});
      return parameters;
    }
    // IMB counts windows, not messages.
    if (const auto iterations =
            benchmark_->tool == Tool::imb ? std::nullopt : cells.count(Role::iterations)) {
      // perftest prints the sum over its queue pairs.
      const std::int64_t qps = settings.contains(Setting::qps) ? settings[Setting::qps] : 1;
      settings[Setting::iterations] = std::max<std::int64_t>(static_cast<std::int64_t>(*iterations) / qps, 1);
    }
    return parameters_for(settings);
  }

  const Table& table_;
  const Hints& hints_;
  Heading in_name_;
  const Benchmark* benchmark_ = nullptr;
  std::string obstacle_;  // Why no row of the table can be simulated.
  Sweep sweep_;
};

Collector::Collector(std::string file, const Hints& hints, Measurements& out)
    : file_(std::move(file)), hints_(hints), out_(out) {}

Collector::~Collector() = default;

void Collector::add(const Table& table, const TableRow& row) {
  if (!interpreter_) interpreter_ = std::make_unique<Interpreter>(table, file_, hints_);
  try {
    interpreter_->add(row);
  } catch (const BadRow& cause) {
    keep(out_.unread, row.line, fmt::format("this row was left out: {}", cause.what()));
  }
}

void Collector::end_table() {
  if (!interpreter_) return;
  Sweep sweep = std::exchange(interpreter_, nullptr)->finish();
  if (sweep.rows.empty()) return;

  constexpr std::ptrdiff_t most_interleaved = 32;
  const auto oldest = out_.sweeps.rbegin() + std::min(std::ssize(out_.sweeps), most_interleaved);
  const auto earlier =
      std::find_if(out_.sweeps.rbegin(), oldest, [&](const Sweep& other) { return continues(other, sweep); });
  if (earlier == oldest) {
    out_.sweeps.push_back(std::move(sweep));
  } else {
    std::ranges::move(sweep.rows, std::back_inserter(earlier->rows));
  }
}

void Collector::note(int line, std::string text) { keep(out_.notes, line, std::move(text)); }

void Collector::keep(std::vector<Notice>& notices, int line, std::string text) {
  notices.push_back({{file_, line}, std::move(text)});
  if (out_.unread.size() + out_.notes.size() <= notice_limit) return;
  throw files::InputError(notices.front().place,
                          fmt::format("more than {} could not be used, from here on: {}",
                                      files::counted(notice_limit, "line"), notices.front().text));
}

}  // namespace verbcheck::analysis
