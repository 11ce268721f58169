#include "cli/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/console.hpp"
#include "cli/explain.hpp"
#include "cli/options.hpp"
#include "cli/run.hpp"
#include "cli/run_sim.hpp"
#include "cli/workers.hpp"
#include "files/escape.hpp"
#include "files/output.hpp"
#include "files/quantity.hpp"
#include "files/table.hpp"
#include "report/run_page.hpp"

namespace verbcheck::cli {
namespace {

using files::Json;
using files::Row;

// The JSON results of the runs, and the same as tables with a row for each measure of each.
class SweepResults {
 public:
  SweepResults(const harness::Settings& swept, bool on_verbs) : on_verbs_(on_verbs) {
    for (const harness::Setting& setting : swept) names_.push_back(setting.name);
    for_people_ = for_programs_ = {names_};
    append(for_people_.front(),
           {"measure", "latency", "p99", "bandwidth", "rate", "time", on_verbs ? "" : "bottleneck"});
    append(for_programs_.front(), {"verdict", "measure"});
    for (const char* key : measure_keys) for_programs_.front().emplace_back(key);
    append(for_programs_.front(), {"run_time_ns", "requests", "bottleneck", "undetermined"});
  }

  void add(const harness::Settings& point, const Json& run) {
    const std::string verdict = run.at("verdict").get<std::string>();
    if (verdict == "violation") verdict_ = report::Verdict::violation;
    if (verdict == "incomplete" && verdict_ == report::Verdict::pass) verdict_ = report::Verdict::incomplete;
    if (verdict == "violation" && first_violation_.empty()) note_violation(point, run);

    const Json measures = verdict == "pass" ? run.at("measures") : Json::object();
    if (measures.empty()) add_rows(point, run, "", nullptr);
    for (const auto& [name, measure] : measures.items()) add_rows(point, run, name, &measure);
    for (const Json& warning : run.at("warnings")) {
      warnings_.insert(fmt::format("{}:{}: {}", warning.at("file").get<std::string>(),
                                   warning.at("line").get<std::int64_t>(),
                                   warning.at("message").get<std::string>()));
    }
    profile_ = run.at("profile").get<std::string>();
    runs_.push_back({point, run});
  }

  void add_stopped(const std::string& reason) {
    if (verdict_ == report::Verdict::pass) verdict_ = report::Verdict::incomplete;
    cut_off_ = reason;
    ++stopped_;
  }

  report::Verdict verdict() const { return verdict_; }

  std::string text() const { return files::format_table(for_people_, "  ") + notes(); }
  std::string page(const std::string& title) const {
    return report::sweep_page(title, runs_, for_people_, notes());
  }

  std::string notes() const {
    std::string text;
    if (has_marks_) text += report::undetermined_note(profile_);
    for (const std::string& warning : warnings_) text += "  warning: " + files::printable(warning) + "\n";
    if (stopped_ > 0)
      text += fmt::format("\n  INCOMPLETE: {}, with {} to go.\n", cut_off_, files::counted(stopped_, "run"));
    return text + first_violation_;
  }

  Json json() const {
    Json json = report::result_json("run", verdict_);
    json["sweep"] = names_;
    if (stopped_ > 0) json["cut_off"] = cut_off_;
    json["results"] = files::list_of(runs_, [](const report::SweepRun& run) { return run.result; });
    return json;
  }

  std::string csv() const {
    std::string text;
    for (const Row& row : for_programs_) {
      for (const std::string& cell : row)
        text += files::csv_field(cell) + (&cell == &row.back() ? '\n' : ',');
    }
    return text;
  }

 private:
  static constexpr const char* measure_keys[] = {"passes",         "bytes",          "messages",
                                                 "time_ns",        "latency_ns",     "latency_p50_ns",
                                                 "latency_p99_ns", "bandwidth_gbps", "messages_per_second"};

  static void append(Row& row, const Row& cells) { row.insert(row.end(), cells.begin(), cells.end()); }
  static std::string number(const Json& value) { return fmt::format("{}", value.get<double>()); }

  // The keys of those figures of a run or a measure that rest on undetermined costs.
  static Row marked_in(const Json& figures) { return figures.value("undetermined", Row{}); }

  std::string shown_figure(const Json& figures, const std::string& key) {
    const double value = figures.at(key).get<double>();
    const bool is_marked = std::ranges::count(marked_in(figures), key) != 0;
    has_marks_ |= is_marked;
    const std::string text = key.ends_with("_ns")     ? files::format_time(Nanoseconds{value})
                             : key.ends_with("_gbps") ? files::format_bandwidth(value * 1e9)
                                                      : files::format_frequency(value);
    return is_marked ? text + "*" : text;
  }

  static std::string marked_columns(const Json& run, const Json* measure) {
    std::string columns = marked_in(run).empty() ? "" : "run_time_ns";
    for (const std::string& key : measure ? marked_in(*measure) : Row{}) {
      if (std::ranges::count(measure_keys, key) != 0) columns += (columns.empty() ? "" : " ") + key;
    }
    return columns;
  }

  static std::string remark(const Json& run) {
    for (const Json& violation : run.at("violations")) {
      return fmt::format("FAILS: {} at line {}", violation.at("kind").get<std::string>(),
                         violation.at("line").get<std::int64_t>());
    }
    if (run.contains("cut_off")) return "INCOMPLETE: " + run.at("cut_off").get<std::string>();
    return run.contains("bottleneck") ? run.at("bottleneck").at("name").get<std::string>() : "";
  }

  void add_rows(const harness::Settings& point, const Json& run, const std::string& name,
                const Json* measure) {
    Row values;
    for (const harness::Setting& setting : point) values.push_back(setting.value);
    Row& shown = for_people_.emplace_back(values);
    if (measure) {
      shown.push_back(name);
      for (const char* key :
           {"latency_ns", "latency_p99_ns", "bandwidth_gbps", "messages_per_second", "time_ns"})
        shown.push_back(shown_figure(*measure, key));
    } else {
      append(shown, {"-", "-", "-", "-", "-", shown_figure(run, "time_ns")});
    }
    shown.push_back(remark(run));

    Row& stored = for_programs_.emplace_back();
    for (const std::string& swept : names_)
      stored.push_back(std::to_string(run.at("params").at(swept).get<std::int64_t>()));
    append(stored, {run.at("verdict").get<std::string>(), name});
    for (const char* key : measure_keys) stored.push_back(measure ? number(measure->at(key)) : "");
    append(stored, {number(run.at("time_ns")), number(run.at("requests")), remark(run),
                    marked_columns(run, measure)});
  }

  void note_violation(const harness::Settings& point, const Json& run) {
    first_violation_ = "\n  " + run.at("violations").front().at("message").get<std::string>() +
                       (on_verbs_ ? "\n  To repeat it alone, run with" : "\n  To see its steps, run with");
    for (const harness::Setting& setting : point)
      first_violation_ += " --set " + files::shell_word(setting.name + "=" + setting.value);
    first_violation_ += " in place of --sweep.\n";
  }

  bool on_verbs_;
  Row names_;
  std::vector<Row> for_people_;
  std::vector<Row> for_programs_;
  std::vector<report::SweepRun> runs_;
  report::Verdict verdict_ = report::Verdict::pass;
  std::string first_violation_;
  std::set<std::string> warnings_;
  std::string profile_;
  bool has_marks_ = false;
  std::size_t stopped_ = 0;  // Runs that gave no result.
  std::string cut_off_;
};

}  // namespace

std::optional<int> run_sweep(const Arguments& arguments) {
  if (!arguments.has(sweep_option)) {
    arguments.refuse({csv_option, jobs_option}, "needs --sweep");
    return std::nullopt;
  }
  arguments.refuse({trace_option, timeline_option, usage_option},
                   "shows one run, and so cannot go with --sweep");
  const std::vector<harness::Settings> points = sweep_points(arguments.all(sweep_option));
  // The scenario need not be valid without the swept values, and standard input can be read only once.
  Arguments first = arguments;
  for (const harness::Setting& setting : points.front()) {
    first.values[std::string(set_option.name)].push_back(setting.name + "=" + setting.value);
  }
  const Subject subject = load_subject(first);

  const auto run_point = [&](std::size_t index) {
    const Subject own = load_subject(arguments, subject.scenario.sources, points[index]);
    const RunRequest request = run_request(arguments, own);
    const BackendRun run = execute(request);
    return files::json_text(
        {{"result", run_json(request, run)}, {"where", run.where}, {"reports", run.reports}});
  };
  const bool on_verbs = uses_verbs(arguments);
  SweepResults results(points.front(), on_verbs);
  std::string where = "profile " + subject.device_label();
  bool reports = true;
  ProgressLine line;
  const auto collect = [&](std::size_t index, const std::string& text) {
    const Json answer = files::parse_json({"a run of the sweep", text});
    results.add(points[index], answer.at("result"));
    if (on_verbs) where = answer.at("where").get<std::string>();
    reports = answer.at("reports").get<bool>();
    if (reports) line.show(fmt::format("{} of {} runs", index + 1, points.size()));
  };
  const auto collect_stopped = [&](std::size_t, const std::string& reason) { results.add_stopped(reason); };
  // On a real device the runs go one at a time, and the ranks meet again for each run.
  run_forked({points.size(), run_point, collect, collect_stopped}, on_verbs ? 1 : chosen_jobs(arguments, 0));
  line.erase();
  if (!reports) return exit_status_of(results.verdict());

  const std::string title =
      fmt::format("{}: {} on {}", subject.file(), files::counted(points.size(), "run"), where);
  say(arguments, title + "\n\n" + results.text());
  if (const auto path = arguments.text(html_option)) files::write_output(*path, results.page(title));
  if (const auto path = arguments.text(csv_option)) files::write_output(*path, results.csv());
  write_json(arguments, results.json());
  return exit_status_of(results.verdict());
}

}  // namespace verbcheck::cli
