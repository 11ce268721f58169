#include <fmt/core.h>

#include <algorithm>

#include "analysis/read/heading.hpp"

namespace verbcheck::analysis {
namespace {

struct ToolOption {
  Tool tool;
  std::string_view letter;
  std::string_view name;
  Setting setting;
};

constexpr ToolOption tool_options[] = {
    {Tool::perftest, "-q", "--qp", Setting::qps},
    {Tool::perftest, "-t", "--tx-depth", Setting::depth},
    {Tool::perftest, "-r", "--rx-depth", Setting::rx_depth},
    {Tool::perftest, "-Q", "--cq-mod", Setting::cq_mod},
    {Tool::perftest, "-l", "--post_list", Setting::post_list},
    {Tool::perftest, "-I", "--inline_size", Setting::max_inline},
    {Tool::perftest, "-o", "--outs", Setting::max_reads},
    {Tool::perftest, "-m", "--mtu", Setting::mtu},
    {Tool::perftest, "-c", "--connection", Setting::service},
    {Tool::osu, "-W", "--window-size", Setting::window},
    {Tool::osu, "-p", "--num-pairs", Setting::pairs},
    {Tool::fabtests, "-W", "", Setting::window},
    {Tool::fabtests, "-o", "", Setting::operation},
    {Tool::ucx, "-s", "", Setting::size},
    {Tool::ucx, "-w", "", Setting::warmup},
    {Tool::ucx, "-O", "", Setting::window},
};

// perftest's options that its banner does not show, and its scenario does not follow.
constexpr std::pair<std::string_view, std::string_view> unfollowed[] = {
    {"-e", "it slept on completion events; polling is simulated"},
    {"--events", "it slept on completion events; polling is simulated"},
    {"--use_cuda", "it used GPU memory; host memory is simulated"},
    {"--use_rocm", "it used GPU memory; host memory is simulated"},
    {"--rate_limit", "its rate was limited; no limit is simulated"},
};

// Of "-q 8", "-q8", "--qp 8" or "--qp=8". The last one counts.
std::optional<std::string_view> option_value(const Words& arguments, std::string_view letter,
                                             std::string_view name) {
  std::optional<std::string_view> value;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view word = arguments[i];
    if (word == letter || word == name) {
      if (i + 1 < arguments.size()) value = arguments[i + 1];
    } else if (word.starts_with(letter)) {
      value = word.substr(letter.size());
    }
  }
  return value;
}

bool has_argument(const Words& arguments, std::string_view word) {
  return std::ranges::find(arguments, word) != arguments.end();
}

void read_arguments(Tool tool, const Words& arguments, const files::Place& place, Heading& heading) {
  for (const ToolOption& option : tool_options) {
    const auto value =
        option.tool == tool ? option_value(arguments, option.letter, option.name) : std::nullopt;
    if (!value) continue;
    try {
      state(option.setting, *value, place, heading);
    } catch (const files::InputError&) {
      // A shell variable, or a mistake that the program refused.
      heading.warn(fmt::format("'{} {}' in its command line was not understood", option.letter, *value));
    }
  }
  if (tool != Tool::perftest) return;
  if (has_argument(arguments, "-b") || has_argument(arguments, "--bidirectional"))
    heading.settings[Setting::bidirectional] = 1;
  if (has_argument(arguments, "--report_gbits"))
    state(Setting::unit, name_of(Unit::gigabits), place, heading);
  for (const auto& [option, caveat] : unfollowed) {
    if (has_argument(arguments, option)) heading.warn(std::string(caveat));
  }
}

// The words before the program. "-N" counts nodes for srun, and the ranks of a node for mpirun.
void read_launcher(const Words& words, Heading& heading) {
  const bool is_slurm =
      std::ranges::any_of(words, [](std::string_view word) { return word.ends_with("srun"); });
  const std::pair<std::string_view, Setting> options[] = {
      {"-n", Setting::ranks},
      {"-np", Setting::ranks},
      {"--np", Setting::ranks},
      {"--ntasks", Setting::ranks},
      {"--nodes", Setting::nodes},
      {"-N", is_slurm ? Setting::nodes : Setting::ranks_per_node},
      {"-ppn", Setting::ranks_per_node},
      {"--ppn", Setting::ranks_per_node},
      {"-npernode", Setting::ranks_per_node},
      {"--npernode", Setting::ranks_per_node},
      {"--ntasks-per-node", Setting::ranks_per_node}};
  const auto take = [&](Setting setting, std::string_view digits) {
    const bool is_count =
        !digits.empty() && digits.size() < 8 && digits[0] != '0' && std::ranges::all_of(digits, is_digit);
    if (is_count) state(setting, digits, {}, heading);
  };
  for (std::size_t i = 0; i < words.size(); ++i) {
    for (const auto& [name, setting] : options) {
      if (words[i] == name && i + 1 < words.size()) take(setting, words[i + 1]);
      if (words[i].starts_with(name)) take(setting, words[i].substr(name.size()));
    }
    if (const Words map = split(words[i], ":"); map.size() > 2 && map[0] == "ppr" && map[2] == "node")
      take(Setting::ranks_per_node, map[1]);
  }
}

// "ib_write_bw" contains "write_bw" as whole words; "ib_write_bwx" does not.
bool has_words(const std::string& joined, std::string_view part) {
  return contains(joined, fmt::format("_{}_", part));
}

std::string joined_words(std::string_view name) {
  std::string joined = "_";
  for (const std::string_view word : split(name, " _-.,+/\\()")) joined += key_of(word) + "_";
  return joined;
}

// The longest name wins: "ucp_am_lat" contains "am_lat". Where the table's titles have told the rest, the
// verb is enough.
const Benchmark* benchmark_in(const std::string& joined, const Candidates& candidates) {
  const bool one_tool = std::ranges::all_of(
      candidates, [&](const Benchmark* other) { return other->tool == candidates.front()->tool; });
  const Benchmark* best = nullptr;
  std::vector<const Benchmark*> by_verb;
  for (const Benchmark* benchmark : candidates) {
    std::string_view name = benchmark->name.substr(benchmark->tool == Tool::perftest ? 3 : 0);
    if (benchmark->tool == Tool::nccl && one_tool) name.remove_suffix(std::string_view("_perf").size());
    const bool is_plain_word = !contains(name, "_");
    if (has_words(joined, name) && (one_tool || !is_plain_word)) {
      if (!best || benchmark->name.size() > best->name.size()) best = benchmark;
    } else if (one_tool && benchmark->tool == Tool::perftest && has_words(joined, split(name, "_").front())) {
      by_verb.push_back(benchmark);
    }
  }
  return !best && by_verb.size() == 1 ? by_verb.front() : best;
}

// "q8", "8qps", "mtu1024", "w0".
void read_name_word(std::string_view word, Heading& heading) {
  static constexpr std::pair<std::string_view, Setting> marks[] = {
      {"q", Setting::qps},         {"qp", Setting::qps},        {"qps", Setting::qps},
      {"pair", Setting::pairs},    {"pairs", Setting::pairs},   {"mtu", Setting::mtu},
      {"w", Setting::warmup},      {"warmup", Setting::warmup}, {"depth", Setting::depth},
      {"window", Setting::window}, {"n", Setting::nodes},       {"nodes", Setting::nodes},
      {"np", Setting::ranks},      {"ranks", Setting::ranks},   {"ppn", Setting::ranks_per_node}};
  if (word == "bidir" || word == "bidirectional") heading.settings[Setting::bidirectional] = 1;
  if (word == "uc" || word == "ud") state(Setting::service, word, {}, heading);
  if (word == "read") state(Setting::operation, word, {}, heading);
  for (const auto& [mark, setting] : marks) {
    std::string_view digits;
    if (word.starts_with(mark)) digits = word.substr(mark.size());
    if (word.ends_with(mark)) digits = word.substr(0, word.size() - mark.size());
    if (digits.empty() || digits.size() > 4 || !std::ranges::all_of(digits, is_digit)) continue;
    try {
      state(setting, digits, {}, heading);
    } catch (const files::InputError&) {
      continue;  // A number out of range means something else.
    }
  }
}

}  // namespace

std::optional<Heading> command_in(std::string_view line, const files::Place& place) {
  if (!contains(line, "_") && !contains(line, "IMB-")) return std::nullopt;  // Every name has one of these.
  const Words words = split(line, " \t=\"'`");
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string_view program = word->substr(word->find_last_of("/$#>") + 1);
    if (program.starts_with("IMB-MPI")) {
      Heading heading{Tool::imb};
      read_launcher({words.begin(), word}, heading);
      return heading;
    }
    const Benchmark* benchmark = find_benchmark(program);
    if (program != name_of(Tool::ucx) && (!benchmark || benchmark->tool == Tool::ucx)) continue;

    const auto ends_command = [](std::string_view text) { return text.starts_with('|') || text == "&&"; };
    const Words arguments(word + 1, std::find_if(word + 1, words.end(), ends_command));
    const Tool tool = benchmark ? benchmark->tool : Tool::ucx;
    Heading heading{tool, std::string(benchmark ? program : option_value(arguments, "-t", "").value_or(""))};
    read_arguments(tool, arguments, place, heading);
    // A rank of nccl-tests may drive several GPUs, so only its own list of them counts.
    if (tool == Tool::osu) read_launcher({words.begin(), word}, heading);
    return heading;
  }
  return std::nullopt;
}

Heading heading_in_name(const std::string& path, const Candidates& candidates) {
  const std::string name = joined_words(path.substr(path.find_last_of('/') + 1));
  const Benchmark* benchmark = benchmark_in(name, candidates);
  if (!benchmark) benchmark = benchmark_in(joined_words(path), candidates);
  Heading heading;
  if (benchmark) heading.benchmark = benchmark->name;
  for (const std::string_view word : split(name, "_")) read_name_word(word, heading);
  return heading;
}

}  // namespace verbcheck::analysis
