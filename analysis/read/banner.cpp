#include <fmt/core.h>

#include <algorithm>

#include "analysis/read/heading.hpp"
#include "files/text.hpp"
#include "transport/resources.hpp"

namespace verbcheck::analysis {
namespace {

struct Named {
  std::string_view key;
  std::string_view benchmark;
};

// The first that a title contains is taken, so each comes before its own substrings.
constexpr Named osu_titles[] = {
    {"multiplebandwidth", "osu_mbw_mr"},
    {"bidirectionalbandwidthtest", "osu_bibw"},
    {"bandwidthtest", "osu_bw"},
    {"latencytest", "osu_latency"},
    {"allreducelatency", "osu_allreduce"},
    {"allgatherlatency", "osu_allgather"},
    {"reducescatterlatency", "osu_reduce_scatter"},
    {"alltoallpersonalized", "osu_alltoall"},
    {"putlatency", "osu_put_latency"},
    {"putbandwidth", "osu_put_bw"},
    {"putbidirectional", "osu_put_bibw"},
    {"getlatency", "osu_get_latency"},
    {"getbandwidth", "osu_get_bw"},
    {"fetchandoplatency", "osu_fop_latency"},
    {"compareandswaplatency", "osu_cas_latency"},
};

constexpr Named ucx_titles[] = {
    {"activemessagelatency", "am_lat"},
    {"activemessagebandwidth", "am_bw"},
    {"amlatency", "ucp_am_lat"},
    {"ambandwidth", "ucp_am_bw"},
    {"tagmatchlatency", "tag_lat"},
    {"tagmatchbandwidth", "tag_bw"},
    {"streamlatency", "stream_lat"},
    {"streambandwidth", "stream_bw"},
    {"putlatency", "put_lat"},
    {"putbandwidth", "put_bw"},
    {"getlatency", "get"},
    {"atomicfetchandadd", "fadd"},
    {"atomicswap", "swap"},
    {"atomiccompareandswap", "cswap"},
};

// Switches in perftest's banner that change a run in ways that its scenario does not follow.
constexpr std::pair<std::string_view, std::string_view> switch_keys[] = {
    {"dualport", "it used two ports; one is simulated"},
    {"usingsrq", "it used a shared receive queue; plain ones are simulated"},
    {"userocmmemory", "it used GPU memory; host memory is simulated"},
};

Heading perftest_heading(std::string_view verb, std::string_view key) {
  const bool latency = contains(key, "latencytest");
  Heading heading{Tool::perftest, fmt::format("ib_{}_{}", verb, latency ? "lat" : "bw")};
  if (!latency) heading.settings[Setting::bidirectional] = contains(key, "bidirectional") ? 1 : 0;
  if (contains(key, "multicast")) heading.warn("it used multicast; one receiver is simulated");
  if (contains(key, "writeimm")) heading.warn("its WRITEs carried immediates; plain ones are simulated");
  return heading;
}

std::optional<Heading> perftest_title(std::string_view key) {
  if (!key.ends_with("bwtest") && !key.ends_with("latencytest")) return std::nullopt;
  if (key.starts_with("rdma")) key.remove_prefix(4);
  for (const std::string_view verb : {"write", "read", "send", "atomic"}) {
    if (key.starts_with(verb)) return perftest_heading(verb, key);
  }
  return std::nullopt;
}

// "OSU MPI-CUDA Latency Test v5.6" is osu_latency; "OSU MPI Gather Latency Test" is not.
Heading osu_title(std::string_view line, std::string key) {
  Heading heading{Tool::osu, std::string(files::trimmed(line.substr(line.find("OSU"))))};
  key.erase(0, std::string_view("osumpi").size());
  for (const std::string_view memory : {"cuda", "rocm"}) {
    if (!contains(key, memory)) continue;
    key.erase(key.find(memory), memory.size());
    heading.warn("it may have used GPU memory; host memory is simulated");
  }
  const auto known = std::ranges::find_if(osu_titles, [&](auto title) { return key.starts_with(title.key); });
  if (known != std::end(osu_titles)) heading.benchmark = known->benchmark;
  return heading;
}

Heading ucx_title(std::string_view test) {
  const std::string key = key_of(test);
  const auto known = std::ranges::find_if(ucx_titles, [&](auto title) { return key.starts_with(title.key); });
  const std::string_view name = files::trimmed(test.substr(0, test.find('|')));
  return {Tool::ucx, std::string(known == std::end(ucx_titles) ? name : known->benchmark)};
}

// "# #processes = 112", and "# ( 54 additional processes waiting in MPI_Barrier)".
bool read_imb_ranks(std::string_view line, const files::Place& place, Heading& heading) {
  const Words words = split(line, " #(=");
  if (words.size() == 2 && words[0] == "processes") {
    state(Setting::ranks, words[1], place, heading);
  } else if (words.size() > 2 && words[1] == "additional" && is_digit(words[0][0])) {
    heading.idle_ranks = parse_setting(Setting::ranks, words[0], place);
  } else {
    return false;
  }
  return true;
}

// `before` is all between the last colon and this one, so it starts with the value of the fact before.
bool read_fact(std::string_view before, std::string_view value, const files::Place& place, Heading& heading) {
  const std::string key = key_of(before);
  if (key.empty()) return false;
  // The last letter rules out nearly all, and far sooner.
  const auto is_key = [&](std::string_view name) { return key.back() == name.back() && key.ends_with(name); };
  if (key.ends_with("recvpostlist") || key.ends_with("maxmtu") || key.ends_with("activemtu")) return false;
  for (const auto& [name, caveat] : switch_keys) {
    if (is_key(name) && value == "ON") heading.warn(std::string(caveat));
  }
  if ((key == "sendmemory" || key == "recvmemory") && value != "host") {
    heading.warn("it used GPU memory; host memory is simulated");
  }
  if (key == "synchronization" && value != "MPI_Win_flush")
    heading.warn(fmt::format("it synchronised with {}; a flush is simulated", value));
  const auto fact = std::ranges::find_if(fact_keys, [&](auto known) { return is_key(known.first); });
  if (fact == std::end(fact_keys)) return false;
  const bool is_word = fact->second == Setting::service || fact->second == Setting::link_layer;
  if (!is_word && !is_digit(value.front())) return false;  // Prose.
  state(fact->second, value, place, heading);
  return true;
}

}  // namespace

void Heading::warn(const std::string& caveat) {
  if (std::ranges::find(caveats, caveat) == caveats.end()) caveats.push_back(caveat);
}

std::optional<Heading> title_in(std::string_view line) {
  const std::string key = key_of(line);
  if (key.starts_with("osumpi") && contains(line, "OSU") && contains(key, "test"))
    return osu_title(line, key);
  if (const auto at = line.find("Test:"); at != line.npos && line.starts_with('|')) {
    return ucx_title(line.substr(at + std::string_view("Test:").size()));
  }
  if (const Words words = split(line, " #");
      line.starts_with('#') && words.size() == 2 && words[0] == "Benchmarking") {
    std::string name = "imb";
    for (const std::string_view part : split(words[1], "_")) name += "_" + key_of(part);
    return Heading{Tool::imb, name};
  }
  return perftest_title(key);
}

bool read_facts(std::string_view line, const files::Place& place, Heading& heading) {
  if (heading.tool == Tool::imb) return read_imb_ranks(line, place, heading);
  if (!contains(line, ":")) return false;
  bool found = false;
  for (std::string_view before = take_word(line, ":"); !line.empty();) {
    const std::string_view piece = take_word(line, ":");
    std::string_view rest = piece;
    const std::string_view value = take_word(rest, " \t\",[]|");
    if (!value.empty()) found |= read_fact(before, value, place, heading);
    before = piece;
  }
  return found;
}

void state(Setting setting, std::string_view text, const files::Place& place, Heading& heading) {
  std::string word(text);
  if (setting == Setting::service) {
    word = key_of(text);
    if (word == "dc" || word == "xrc" || word == "srd") {
      heading.warn(fmt::format("it ran on {}; connected queue pairs are simulated", text));
      word = name_of(Service::rc);
    }
    if (word == name_of(Service::ud)) heading.warn("it ran on UD; UC is simulated");
  } else if (setting == Setting::link_layer) {
    word = key_of(text);
    if (word == "ib") word = name_of(LinkLayer::infiniband);
    if (!named<LinkLayer>(word)) return;  // EFA's is "Unspecified".
  } else if (const auto count = count_in(text, 1024)) {
    word = std::to_string(*count);
  }
  heading.settings[setting] = parse_setting(setting, word, place);
}

}  // namespace verbcheck::analysis
