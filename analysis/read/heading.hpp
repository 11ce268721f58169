// Finds what a run did in its command line, in its banner and in its file's name.
#pragma once

#include "analysis/read/table.hpp"

namespace verbcheck::analysis {

// The heading that starts with this line, if it runs a benchmark, after any prompt and launcher.
std::optional<Heading> command_in(std::string_view line, const files::Place& place);

// The same for the line with which a program announces its test.
std::optional<Heading> title_in(std::string_view line);

// The settings as banners name them, in the form of `key_of`.
inline constexpr std::pair<std::string_view, Setting> fact_keys[] = {
    {"numberofqps", Setting::qps},
    {"connectiontype", Setting::service},
    {"txdepth", Setting::depth},
    {"rxdepth", Setting::rx_depth},
    {"cqmoderation", Setting::cq_mod},
    {"postlist", Setting::post_list},
    {"mtu", Setting::mtu},
    {"linktype", Setting::link_layer},
    {"maxinlinedata", Setting::max_inline},
    {"outstandreads", Setting::max_reads},
    {"pairs", Setting::pairs},
    {"windowsize", Setting::window},
    {"messagesize", Setting::size},
};

// Takes in every "key : value" of the line that bears on the run. False if there is none.
bool read_facts(std::string_view line, const files::Place& place, Heading& heading);

// A setting as the programs spell it: "4096[B]", "64K", "RC", "IB". Throws InputError.
void state(Setting setting, std::string_view text, const files::Place& place, Heading& heading);

// The benchmarks that could have printed a table.
using Candidates = std::vector<const Benchmark*>;

Heading heading_in_name(const std::string& path, const Candidates& candidates);

}  // namespace verbcheck::analysis
