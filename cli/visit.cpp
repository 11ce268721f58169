#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <functional>

#include "analysis/show/phrases.hpp"
#include "analysis/show/show.hpp"
#include "cli/console.hpp"
#include "cli/explain.hpp"
#include "cli/interrupt.hpp"
#include "cli/judge.hpp"
#include "cli/measured.hpp"
#include "cli/options.hpp"
#include "cli/run.hpp"
#include "cli/run_verbs.hpp"
#include "cli/test_plan.hpp"
#include "cli/visit_benchmarks.hpp"
#include "cli/visit_ranks.hpp"
#include "files/escape.hpp"
#include "files/output.hpp"
#include "files/paths.hpp"
#include "files/quantity.hpp"
#include "model/profiles/catalog.hpp"
#include "model/profiles/writer.hpp"

namespace verbcheck::cli {
namespace {

using report::TestResult;
using report::TestStatus;

constexpr Option folder_option{"--folder", "FOLDER",
                               "A new or empty folder for the results (default: visit-1, visit-2, ...)"};
constexpr Option litmus_repeat_option{repeat_option.name, "N", "Run each litmus test N times (default: 100)"};
constexpr Option iterations_option{"--iterations", "N",
                                   "The most iterations of a benchmark at one size (default: 5000)"};
constexpr Option measuring_limit_option{time_limit_option.name, "TIME",
                                        "Stop using the device after this time, and report (default: 420s)"};

constexpr std::chrono::minutes default_measuring_time{7};
// Without a limit of its own, one test that hangs would take a minute of the allocation.
constexpr const char* limit_of_a_litmus_run = "5s";

Arguments with(Arguments arguments, const Option& option, std::string value) {
  arguments.values[std::string(option.name)] = {std::move(value)};
  return arguments;
}

Arguments without(Arguments arguments, const Option& option) {
  arguments.values.erase(std::string(option.name));
  return arguments;
}

// Measurements cannot be computed again, so none is ever replaced.
std::string make_results_folder(const Arguments& arguments) {
  namespace fs = std::filesystem;
  std::error_code error;
  std::string path;
  if (const auto given = arguments.text(folder_option)) {
    path = *given;
    if (files::make_folders(path) && fs::is_empty(path, error)) return path;
    if (files::exists(path))
      throw files::InputError({path}, "this is not an empty folder, so it is kept; name another");
  } else {
    for (int number = 1; !error || error == std::errc::file_exists; ++number) {
      path = fmt::format("visit-{}", number);
      if (fs::create_directory(path, error)) return path;
    }
  }
  throw files::InputError({path}, "cannot create this folder; give --folder one that you may write");
}

class Visit {
 public:
  explicit Visit(const Arguments& arguments)
      : arguments_(arguments),
        on_verbs_(without(with(arguments, backend_option, "verbs"), time_limit_option)),
        ranks_(chosen_ranks(arguments).size),
        reports_(is_first_rank(arguments)),
        repeats_(arguments.count(litmus_repeat_option, 1).value_or(100)),
        most_iterations_(static_cast<std::int64_t>(arguments.count(iterations_option, 1).value_or(5000))),
        tests_(arguments.operands.empty() ? plan_litmus_tests(arguments) : plan_tests(arguments)) {
    for (const PlannedTest& test : tests_) {
      if (!test.subject) throw files::InputError(test.error);
    }
  }

  int run() {
    probe_ = real::probe(chosen_devices(arguments_));
    on_stop(nullptr);
    stop_after(arguments_.time(measuring_limit_option).value_or(default_measuring_time));
    if (reports_) {
      folder_ = make_results_folder(arguments_);
      write_profile("cluster", probed_profile(probe_));
    }
    try {
      use_device();
    } catch (const EnvironmentError& error) {
      if (!interrupt_flag() && measured_.empty() && litmus_.empty() && found_.failures.empty()) throw;
      if (!interrupt_flag()) fault_ = error.what();
    }
    // A launcher would kill rank 0 if another rank failed, and rank 0 has yet to write the results.
    return reports_ ? conclude() : exit_status::pass;
  }

 private:
  std::string path_of(const std::string& file) const {
    return (std::filesystem::path(folder_) / file).string();
  }

  void tell(const std::string& text) const {
    if (reports_) say(arguments_, text);
  }

  void write_profile(const std::string& name, const model::Profile& profile) const {
    files::write_output(path_of(name + ".yaml"),
                        model::to_yaml(profile, model::find_profile(default_profile)));
  }

  // A scenario with more nodes than there are ranks runs on rank 0 alone.
  std::size_t ranks_for(std::size_t nodes) const { return nodes <= ranks_ ? nodes : 1; }

  // What needs the most ranks comes first, so that a rank never waits for work that it has no part in.
  void use_device() {
    survey_ = survey_ranks(on_verbs_, probe_, most_iterations_);
    for (std::size_t count = ranks_; count > survey_.place && !interrupt_flag(); --count) {
      const Arguments share = as_rank(on_verbs_, survey_.place, count);
      if (count == ranks_for(2)) measure(share);
      for (const PlannedTest& test : tests_) {
        if (interrupt_flag()) return;
        if (test.subject && count == ranks_for(test.subject->program().layout().nodes.size()))
          run_litmus(share, test, *test.subject);
      }
    }
  }

  void measure(const Arguments& share) {
    tell(fmt::format("Running the benchmarks on {} with {}.\n", probe_.device.at("device"),
                     files::counted(ranks_for(2), "rank")));
    run_benchmarks(with(without(share, repeat_option), profile_option, survey_.profile), survey_.limits,
                   {.ran = [&](files::Json result) { measured_.push_back(std::move(result)); },
                    .stopped = std::bind_front(&Visit::note_shortfall, this)});
    // Now, in case the job is killed.
    write_measured();
    tell(fmt::format("Running {}.\n", files::counted(tests_.size(), "litmus test")));
  }

  void note_shortfall(const std::string& benchmark, Shortfall kind, const std::string& reason) {
    if (kind == Shortfall::refusal) {
      notes_.push_back({{benchmark}, "it was not run to its largest size: " + reason});
    } else {
      (kind == Shortfall::violation ? found_.failures : found_.doubts)
          .push_back(fmt::format("the benchmark {}: {}", benchmark, reason));
    }
  }

  void write_measured() const {
    if (!reports_ || measured_.empty()) return;
    files::write_output(path_of("measured.json"),
                        files::json_text(report::result_json("run", report::Verdict::pass,
                                                             {{"sweep", {"size"}}, {"results", measured_}})));
  }

  void run_litmus(const Arguments& share, const PlannedTest& test, const Subject& subject) {
    Arguments arguments = with(share, repeat_option, std::to_string(repeats_));
    if (!test.entry.violation) arguments = with(arguments, time_limit_option, limit_of_a_litmus_run);
    const auto start = std::chrono::steady_clock::now();
    TestResult result;
    try {
      result = judge_on_verbs({arguments, subject, test.entry});
    } catch (const files::InputError& error) {
      if (error.place.file.starts_with("--")) throw;
      result = ended(TestStatus::error, error.what());
    }
    result.place = test.place;
    result.name = test.name;
    result.time = std::chrono::steady_clock::now() - start;
    if (report::verdict_of(result) != report::Verdict::pass)
      tell(report::test_text(result, text_style(arguments_).palette));
    litmus_.push_back(std::move(result));
  }

  std::size_t litmus_tests_run() const {
    return litmus_.size() - count_of(litmus_, TestStatus::skipped) - count_of(litmus_, TestStatus::error);
  }

  analysis::Judgement judgement() const {
    analysis::Judgement judgement = found_;
    for (const TestResult& result : litmus_) {
      const report::Verdict verdict = report::verdict_of(result);
      if (verdict == report::Verdict::pass) continue;
      (verdict == report::Verdict::violation ? judgement.failures : judgement.doubts)
          .push_back(fmt::format("{} {}: {}", to_text(result.place), result.name, result.message));
    }
    if (!fault_.empty() || interrupt_flag()) {
      judgement.doubts.push_back(fmt::format("{} of {} litmus tests were not run: {}",
                                             tests_.size() - litmus_.size(), tests_.size(),
                                             fault_.empty() ? stop_reason() : fault_));
    } else if (litmus_tests_run() == 0) {
      judgement.doubts.emplace_back("no litmus test could run on this device; litmus.json has the reasons");
    }
    if (survey_.is_loopback) {
      judgement.doubts.emplace_back(
          "both ends of the benchmarks were on one port, so their figures are not those of the network, and "
          "the costs in cluster.yaml are not fitted. Start ranks on two machines");
    }
    return judgement;
  }

  // A loopback is faster than the network, so its fit must not pass for the cluster's.
  std::string fitted_name() const { return survey_.is_loopback ? "loopback" : "cluster"; }

  // Every second row is kept out of the fit, so that the page shows real predictions too.
  analysis::Comparison calibrate() {
    tell("Fitting the profile.\n");
    Arguments files_to_read;
    files_to_read.operands = {path_of("measured.json")};
    const analysis::Calibration calibration =
        analysis::calibrate(read_measured(files_to_read), probed_profile(probe_),
                            {.name = fitted_name(), .hold_out = analysis::HoldOut::even}, simulator());
    write_profile(fitted_name(), calibration.profile);
    tell("\n" + analysis::calibration_text(calibration));
    return calibration.comparison;
  }

  int conclude() {
    analysis::Judgement found = judgement();
    write_measured();
    files::write_output(path_of("litmus.json"), files::json_text(report::test_json(litmus_)));
    analysis::Comparison comparison{.simulated_name = "profile " + fitted_name()};
    try {
      if (measured_.empty()) throw files::InputError("no benchmark ran to its end");
      comparison = calibrate();
      if (survey_.is_loopback) notes_.push_back({{"benchmarks"}, "their fit is in loopback.yaml"});
    } catch (const std::runtime_error& error) {
      found.doubts.push_back(
          fmt::format("the profile is probed, but its costs are not fitted: {}", error.what()));
    }
    comparison.measured_name = fmt::format("{} of {}", probe_.device.at("device"), probe_.device.at("host"));

    Nanoseconds time{};
    for (const TestResult& result : litmus_) time += result.time;
    const std::string summary(files::trimmed(report::test_summary(litmus_, time, {})));
    const bool agrees = count_of(litmus_, TestStatus::refuted) == 0 && litmus_tests_run() > 0;
    notes_.push_back({{"litmus"},
                      fmt::format("{}. {} of {} ran{}", summary, litmus_tests_run(), tests_.size(),
                                  agrees ? ". None refutes the model" : "")});
    comparison.notes.insert(comparison.notes.end(), notes_.begin(), notes_.end());
    files::write_output(path_of("report.html"), analysis::comparison_page(comparison, found));

    std::string text = "\n";
    for (const analysis::Notice& note : notes_) text += to_text(note.place) + ": " + note.text + "\n";
    for (const std::string& line : analysis::verdict_lines(comparison, found)) text += line + "\n";
    tell(files::printable(text + fmt::format("The profile is {}, and the page is {}.\n",
                                             path_of("cluster.yaml"), path_of("report.html"))));
    if (!found.failures.empty()) return exit_status::violation;
    if (!fault_.empty()) return exit_status::environment;
    return found.doubts.empty() ? exit_status::pass : exit_status::incomplete;
  }

  const Arguments& arguments_;
  const Arguments on_verbs_;
  const std::size_t ranks_;
  const bool reports_;  // This is rank 0.
  const std::uint64_t repeats_;
  const std::int64_t most_iterations_;
  const std::vector<PlannedTest> tests_;

  real::Probe probe_;
  Survey survey_;
  std::string folder_;
  std::vector<files::Json> measured_;
  report::TestResults litmus_;
  std::vector<analysis::Notice> notes_;
  analysis::Judgement found_;  // By the benchmarks.
  std::string fault_;          // Why the device could not be used to the end.
};

int visit(const Arguments& arguments) { return Visit(arguments).run(); }

}  // namespace

Command visit_command() {
  Options options{folder_option, litmus_repeat_option, iterations_option, measuring_limit_option,
                  seed_option};
  for (const Option& option : verbs_options()) options.push_back(option);
  return {
      "visit",
      "Probe, test and calibrate a cluster in one job",
      "Start it with one rank on each of two or three machines. It probes the device, measures latency and "
      "bandwidth between two of the machines, and runs the litmus tests, or the scenarios that you name. "
      "It leaves a folder with the calibrated profile, and a page of simulated against measured figures "
      "with any outcome that refutes the model.",
      {"SCENARIO", 0, Operands::any_number},
      options,
      {{"srun --nodes 2 --ntasks-per-node 1 verbcheck visit", "Make a profile of a Slurm cluster"},
       {"mpirun -np 2 --host n1,n2 verbcheck visit --traffic-class 106", "Do so on lossless RoCE"}},
      visit};
}

}  // namespace verbcheck::cli
