#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analysis/read/collector.hpp"
#include "analysis/read/heading.hpp"
#include "analysis/read/prefixes.hpp"
#include "files/quantity.hpp"

namespace verbcheck::analysis {
namespace {

bool starts_with_digit(std::string_view word) { return is_digit(word.front()); }

bool is_ucx_titles(std::string_view key) {
  return contains(key, "iterations") && (contains(key, "averageoverall") || contains(key, "overalllat"));
}

Tool tool_of_titles(std::string_view line) {
  if (contains(line, "#repetitions")) return Tool::imb;
  if (contains(line, "xfer")) return Tool::fabtests;
  return contains(line, "bytes") ? Tool::perftest : Tool::osu;
}

// Goes through a file a line at a time. A command or a title starts a heading, which stands for every table
// up to the next.
class Scanner {
 public:
  Scanner(const std::string& file, Collector& collector) : place_{file}, collector_(collector) {}

  // `is_unended` if the file stops before the end of the line.
  void read(int number, const std::string& line, bool is_unended) {
    place_.line = number;
    is_unended_ = is_unended;
    // The rows of nccl-tests have a reader of their own. One that a log has cut would pass for a table here.
    if (contains(line, "busbw")) is_in_nccl_table_ = true;
    if (contains(line, "Avg bus bandwidth")) is_in_nccl_table_ = false;
    if (!is_in_nccl_table_ && may_be_row(line) && read_row(line, split(line, " \t|"))) return;
    const std::string key = key_of(line);
    if (read_titles(line, key) || read_heading(line, key)) return;
    if (key == "localresults" || key == "remoteresults") next_is_a_share_ = true;
  }

  void finish() { close_run(); }

 private:
  // A quick test, so that most lines of another program's log are not split into words.
  bool may_be_row(std::string_view line) const {
    const std::size_t start = line.find_first_not_of(" \t|");
    if (start == line.npos) return false;
    return table_ || heading_.tool == Tool::ucx || !is_letter(line[start]) ||
           line.substr(start).starts_with("Final:");
  }

  bool read_heading(std::string_view line, std::string_view key) {
    if (auto title =
            contains(key, "test") || key.starts_with("benchmarking") ? title_in(line) : std::nullopt) {
      start_run(std::move(*title));
    } else if (auto command = command_in(line, place_)) {
      // A warning between two rows may name the program too.
      if (table_ && !contains(line, " -") && !is_prompt(line) && command->benchmark == heading_.benchmark) {
        return true;
      }
      // IMB repeats its command without the launcher.
      if (command->tool == Tool::imb && heading_.tool == Tool::imb && !heading_is_used_)
        command->settings.merge(heading_.settings);
      close_run();
      heading_ = std::move(*command);
      heading_is_used_ = false;
    } else {
      return read_banner(line);
    }
    return true;
  }

  static bool is_prompt(std::string_view line) { return line.find_first_of("$#%>") != line.npos; }

  // A command line says things that the banner does not, so it stays if this is its run.
  void start_run(Heading title) {
    close_run();
    title_line_ = place_.line;
    const bool same_test =
        heading_.tool == title.tool && (heading_.benchmark == title.benchmark || title.tool == Tool::ucx);
    if (title.tool == Tool::imb && heading_.tool == Tool::imb) {
      // One command runs many tests.
      for (const Setting kept : {Setting::nodes, Setting::ranks_per_node}) {
        if (heading_.settings.contains(kept)) title.settings[kept] = heading_.settings.at(kept);
      }
    } else if (!heading_is_used_ && same_test) {
      title.settings.merge(heading_.settings);
      for (const std::string& caveat : heading_.caveats) title.warn(caveat);
    }
    heading_ = std::move(title);
    heading_is_used_ = false;
  }

  bool read_banner(std::string_view line) {
    if (!read_facts(line, place_, heading_)) return false;
    close_table();
    return true;
  }

  bool read_titles(std::string_view line, std::string_view key) {
    const bool ucx = is_ucx_titles(key);
    if (!ucx && !contains(key, "size") && !contains(key, "bytes")) return false;
    std::vector<Column> columns = ucx ? std::vector<Column>{} : columns_in(line);
    if (!ucx && columns.empty()) return false;
    if (table_ && !last_row_) table_.reset();  // perftest repeats its titles after a histogram.
    close_table();
    const Tool tool = ucx ? Tool::ucx : tool_of_titles(line);
    if (heading_.tool && heading_.tool != tool) heading_ = {};
    heading_.tool = tool;
    ucx_csv_ = ucx && contains(line, ",");
    is_share_ = std::exchange(next_is_a_share_, false);
    open_table(std::move(columns));
    return true;
  }

  bool read_row(std::string_view line, const Words& words) {
    if (words.front() == "Final:" || words.front() == "[thread") heading_.tool = Tool::ucx;
    if (heading_.tool == Tool::ucx) return read_ucx_row(line);
    if (!looks_like_row(words)) return false;
    if (is_share_) {
      collector_.note(place_.line,
                      "this row is one direction's share of the row above, which is the one compared");
      return true;
    }
    add_row(words);
    return true;
  }

  // Inside a table, a damaged row must count as a row too, so that it is reported.
  bool looks_like_row(const Words& words) const {
    const auto numbers = static_cast<std::size_t>(std::ranges::count_if(words, starts_with_digit));
    const bool starts_with_size = count_in(words.front(), 1024).has_value();
    if (!table_) return starts_with_size && numbers >= 2 && numbers == words.size();
    if (starts_with_size && (words.size() <= 2 || starts_with_digit(words[1]))) return true;
    if (words.front().ends_with(',') || words.front().ends_with(':')) return false;  // A histogram, a log.
    return words.size() == 2 ? number_in(words[1]) && !is_digit_free(words[0])
                             : 3 * numbers >= 2 * words.size();
  }

  static bool is_digit_free(std::string_view word) { return std::ranges::none_of(word, is_digit); }

  // Each row covers the whole run so far, so only a run's last one is kept.
  bool read_ucx_row(std::string_view line) {
    const bool is_final = line.starts_with("Final:");
    if (line.starts_with("[thread")) line.remove_prefix(line.find(']') + 1);
    Words words = split(line, ucx_csv_ ? " \t," : " \t");
    const bool is_named = !words.empty() && !starts_with_digit(words.front());
    words.erase(words.begin(), std::ranges::find_if(words, starts_with_digit));
    const bool looks_like_row = words.size() >= 4 && std::all_of(&words[0], &words[0] + 4, starts_with_digit);
    if (!is_final && (!looks_like_row || (is_named && !table_))) return false;

    if (in_progress_) last_row_.reset();
    progress_rows_ += in_progress_ ? 1 : 0;
    in_progress_ = !is_named;
    for (std::string& cell : add_row(words).cells) std::erase(cell, ',');  // -N groups digits.
    return true;
  }

  TableRow& add_row(const Words& words) {
    if (!table_) open_table({});
    pass_on_last_row();
    const std::size_t decimals = decimals_in(words.empty() ? "" : words.back());
    // Every program gives a column the same number of decimals in each row, and at least two.
    const std::size_t usual =
        std::exchange(last_decimals_, decimals).value_or(heading_.tool == Tool::ucx ? 0 : 2);
    const bool ends_in_number = !words.empty() && is_digit(words.back().front());
    const bool may_be_cut = ends_in_number && is_unended_ && decimals < usual;
    return last_row_.emplace(TableRow{place_.line, {words.begin(), words.end()}, may_be_cut});
  }

  static std::size_t decimals_in(std::string_view number) {
    return contains(number, ".") ? number.size() - number.find('.') - 1 : 0;
  }

  void pass_on_last_row() {
    if (table_ && last_row_ && !is_share_) collector_.add(*table_, *last_row_);
    last_row_.reset();
  }

  void open_table(std::vector<Column> columns) {
    is_in_nccl_table_ = false;
    table_ = Table{place_.line, heading_, std::move(columns)};
    heading_is_used_ = true;
  }

  void close_table() {
    if (progress_rows_ > 0 && table_) {
      collector_.note(table_->line, fmt::format("the last row covers the {} of progress before it",
                                                files::counted(progress_rows_, "row")));
    }
    if (table_ && !last_row_ && !is_share_) note_no_rows(table_->line);
    pass_on_last_row();
    collector_.end_table();
    table_.reset();
    is_share_ = in_progress_ = false;
    progress_rows_ = 0;
    last_decimals_.reset();
  }

  void close_run() {
    is_in_nccl_table_ = false;
    close_table();
    if (title_line_ != 0 && !heading_is_used_) note_no_rows(title_line_);
    title_line_ = 0;
  }

  void note_no_rows(int line) {
    collector_.note(line, "this run printed no rows, as on the server's side of a READ test");
  }

  files::Place place_;
  Collector& collector_;
  Heading heading_;
  int title_line_ = 0;
  bool heading_is_used_ = false;
  std::optional<Table> table_;
  std::optional<TableRow> last_row_;  // Held back, since the next may cover it.
  bool next_is_a_share_ = false;      // perftest's --report-both.
  bool is_share_ = false;
  bool is_unended_ = false;
  bool is_in_nccl_table_ = false;
  std::optional<std::size_t> last_decimals_;  // In the last cell of the row before.
  bool ucx_csv_ = false;
  bool in_progress_ = false;
  std::size_t progress_rows_ = 0;
};

// A log mixes the lines of programs that run at the same time. This passes them on a writer at a time.
class Sorter {
 public:
  Sorter(Scanner& scanner, int unended_line) : scanner_(scanner), unended_line_(unended_line) {}

  // A command applies to all later lines of any writer, so the earlier lines are passed on first.
  void add(int number, LogLine line) {
    if (line.text.empty()) return;
    if (line.writer.empty() && held_.empty())
      return scanner_.read(number, line.text, number == unended_line_);
    if ((holds_rows_ || writers_.contains(line.writer)) && command_in(line.text, {})) flush();
    holds_rows_ |= starts_with_digit(line.text);
    const auto [writer, is_new] = writers_.try_emplace(line.writer, held_.size());
    if (is_new) held_.emplace_back();
    held_[writer->second].emplace_back(number, std::move(line.text));
  }

  void flush() {
    for (const auto& lines : std::exchange(held_, {})) {
      for (const auto& [number, text] : lines) scanner_.read(number, text, number == unended_line_);
    }
    writers_.clear();
    holds_rows_ = false;
  }

 private:
  Scanner& scanner_;
  int unended_line_;
  std::map<std::string, std::size_t> writers_;  // Where in held_ the lines of each are.
  std::vector<std::vector<std::pair<int, std::string>>> held_;
  bool holds_rows_ = false;
};

}  // namespace

void read_printed_tables(const files::TextFile& file, Collector& collector) {
  const LogPrefixes prefixes(file.text);
  Scanner scanner(file.name, collector);
  const bool is_ended = file.text.empty() || files::is_blank(file.text.back()) || file.text.ends_with('\n');
  Sorter sorter(scanner, is_ended ? 0 : files::place_in(file, file.text.size()).line);
  int number = 0;
  for (std::string_view rest = file.text; !rest.empty();) {
    const std::string line = take_log_line(rest, number);
    if (!line.empty() && line.size() <= longest_line) sorter.add(number, prefixes.strip(line));
  }
  sorter.flush();
  scanner.finish();
}

}  // namespace verbcheck::analysis
