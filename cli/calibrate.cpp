#include <algorithm>

#include "analysis/show/show.hpp"
#include "cli/console.hpp"
#include "cli/interrupt.hpp"
#include "cli/measured.hpp"
#include "cli/options.hpp"
#include "files/output.hpp"
#include "files/paths.hpp"
#include "files/quantity.hpp"
#include "model/profiles/catalog.hpp"
#include "model/profiles/writer.hpp"
#include "report/results.hpp"

namespace verbcheck::cli {
namespace {

constexpr Option calibrated_profile_output = output_option(OutputKind::calibrated_profile);
constexpr Option base_option{"--profile", "NAME_OR_FILE", "The profile to start from (default: rc)"};
constexpr Option link_option{"--link", "RATE",
                             "The link's rate of data, such as 400Gb/s; a lower ceiling is then PCIe's"};
constexpr Option listed_device_option{"--device", "NAME",
                                      "Which device of ibv_devinfo's output gives the limits"};
constexpr Option hold_out_option{
    "--hold-out", "ROWS", "Keep the odd or the even rows out of the fit, and report them as predictions"};

analysis::CalibrationOptions options_in(const Arguments& arguments, const std::string& path) {
  analysis::CalibrationOptions options{
      .name = files::is_standard_output(path) ? "calibrated" : files::stem_of(path),
      .device = arguments.text(listed_device_option)};
  if (const auto rows = arguments.one_of(hold_out_option, spellings(analysis::HoldOut{}))) {
    options.hold_out = named<analysis::HoldOut>(*rows).value_or(analysis::HoldOut::none);
  }
  if (const auto rate = arguments.text(link_option)) {
    options.link_gigabits = files::parse_bandwidth(*rate, {std::string(link_option.name)}) / 1e9;
  }
  return options;
}

int calibrate(const Arguments& arguments) {
  stop_after(arguments.time(time_limit_option));
  const std::string path = arguments.required(calibrated_profile_output);
  const analysis::CalibrationOptions options = options_in(arguments, path);
  const model::Profile base = chosen_profile(arguments);
  const analysis::Measurements measured = read_measured(arguments);

  const analysis::Calibration calibration = analysis::calibrate(measured, base, options, simulator());
  const bool is_shipped = std::ranges::count(model::shipped_profile_names(),
                                             arguments.text(base_option).value_or(default_profile)) != 0;
  on_stop(nullptr);
  files::write_output(
      path, is_shipped ? model::to_yaml(calibration.profile, base) : model::to_yaml(calibration.profile));
  say(arguments, analysis::calibration_text(calibration));
  if (const auto page = arguments.text(html_option)) {
    files::write_output(*page, analysis::comparison_page(calibration.comparison, {}));
  }
  write_json(arguments, report::result_json("calibrate", report::Verdict::pass,
                                            analysis::calibration_json(calibration)));
  return exit_status::pass;
}

}  // namespace

Command calibrate_command() {
  return {
      "calibrate",
      "Fit a profile's costs to measurements of a cluster",
      "It reads what `compare` reads, and chooses the costs with which the simulator comes nearest. One "
      "sweep of latency and one of bandwidth settle most; ibv_devinfo -v adds the limits and the link's "
      "rate. The profile records its inputs and errors, and which values the rows could not determine.",
      {"FILE", 1, Operands::any_number},
      {calibrated_profile_output, base_option, link_option, hold_out_option, benchmark_option, column_option,
       run_setting_option, listed_device_option, time_limit_option, html_option, json_option},
      {{"verbcheck calibrate ib_write_lat.txt ib_write_bw.txt devinfo.txt -o ours.yaml",
        "Make a profile of your cluster"},
       {"verbcheck calibrate osu_*.txt --hold-out even -o ours.yaml",
        "Test the fit on rows that it has not seen"}},
      calibrate};
}

}  // namespace verbcheck::cli
