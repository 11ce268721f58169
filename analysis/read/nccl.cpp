// The output of nccl-tests. Its titles take two lines, its releases differ in the columns before the time,
// and the ranks and nodes are those of its list of devices.
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/read/collector.hpp"
#include "analysis/read/heading.hpp"
#include "analysis/read/prefixes.hpp"

namespace verbcheck::analysis {
namespace {

class NcclReader {
 public:
  explicit NcclReader(Collector& collector) : collector_(collector) {}

  // A row is printed in parts, and with NCCL_DEBUG the library's log can come between them.
  void read(const std::string& line, const files::Place& place) {
    const std::size_t log = line.find("] NCCL INFO ");
    if (log == line.npos) return read_whole(std::exchange(row_start_, {}) + line, place);
    // "host:pid:tid [device]" follows the part without a space, and spoils its last cell, which is not
    // needed.
    Words words = split(std::string_view(line).substr(0, log), " \t");
    if (words.size() <= 2 || !is_digit(words[0][0])) return;
    words.resize(words.size() - 2);
    row_start_ += fmt::format("{} 0 ", fmt::join(words, " "));
  }

  void finish() { collector_.end_table(); }

 private:
  void read_whole(const std::string& line, const files::Place& place) {
    const Words words = split(line, " \t#");
    if (words.size() < 3) return;
    if (is_digit(words[0][0]) && is_digit(words[1][0]) && is_letter(words[2][0])) {
      if (table_) collector_.add(*table_, row_of(words, place.line));
    } else if (words[0] == "Rank") {
      read_device(words);
    } else if (words[0] == "size" && contains(line, "busbw")) {
      read_titles(words, place.line);
    } else if (contains(line, "Collective test starting:")) {
      start_run({Tool::nccl, std::string(words.back())});
    } else if (const auto command = contains(line, "concluded") ? std::nullopt : command_in(line, place)) {
      start_run(command->tool == Tool::nccl ? *command : Heading{Tool::nccl});
    } else if (words[0].starts_with("nThread") && table_) {
      start_run({Tool::nccl});
    }
  }

  void start_run(Heading heading) {
    collector_.end_table();
    table_.reset();
    heading_ = std::move(heading);
    ranks_.clear();
    hosts_.clear();
  }

  // "Rank 3 Group 0 Pid 4242 on node17 device 3 [0x07] NVIDIA A100"
  void read_device(const Words& words) {
    const auto on = std::ranges::find(words, "on");
    if (on == words.end() || on + 1 == words.end() || std::ranges::count(words, "Pid") == 0) return;
    if (table_) start_run({Tool::nccl});
    ranks_.emplace(words[1]);
    hosts_.emplace(on[1]);
  }

  // Only the first of the two timings, the one out of place, is compared.
  void read_titles(const Words& titles, int line) {
    collector_.end_table();
    const auto algbw = std::ranges::find(titles, "algbw");
    timing_cells_ = static_cast<std::size_t>(titles.end() - algbw) + 1;
    table_ = Table{line,
                   heading_,
                   {column_titled("size"), column_titled("us"), {}, {Role::bus_bandwidth, Unit::gigabytes}}};
    table_->columns.resize(std::max(table_->columns.size(), timing_cells_ + 1));
    if (ranks_.empty()) return;
    table_->heading.settings[Setting::ranks] = std::ssize(ranks_);
    table_->heading.settings[Setting::nodes] = std::ssize(hosts_);
  }

  // The size and the timings. Between them stand a count, a type, and perhaps an operation and a root.
  TableRow row_of(const Words& words, int line) const {
    auto timings =
        std::find_if(words.begin() + 3, words.end(), [](std::string_view word) { return is_digit(word[0]); });
    const bool has_root =
        static_cast<std::size_t>(words.end() - timings) == timing_cells_ + 1 && !contains(*timings, ".");
    TableRow row{line, {std::string(words[0])}};
    row.cells.insert(row.cells.end(), timings + (has_root ? 1 : 0), words.end());
    return row;
  }

  Collector& collector_;
  Heading heading_{Tool::nccl};
  std::set<std::string> ranks_;
  std::set<std::string> hosts_;
  std::optional<Table> table_;
  std::size_t timing_cells_ = 0;
  std::string row_start_;
};

}  // namespace

void read_nccl_tables(const files::TextFile& file, Collector& collector) {
  if (!contains(file.text, "busbw")) return;
  const LogPrefixes prefixes(file.text);
  NcclReader reader(collector);
  files::Place place{file.name};
  for (std::string_view rest = file.text; !rest.empty();) {
    reader.read(prefixes.strip(take_log_line(rest, place.line).substr(0, longest_line)).text, place);
  }
  reader.finish();
}

}  // namespace verbcheck::analysis
