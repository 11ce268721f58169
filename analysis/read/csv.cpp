#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analysis/read/collector.hpp"
#include "analysis/read/heading.hpp"
#include "files/quantity.hpp"
#include "files/spelling.hpp"

namespace verbcheck::analysis {
namespace {

using Cells = std::vector<std::string>;

// Reads a record at a time. A quoted cell may hold separators, doubled quotes and line ends.
class Records {
 public:
  Records(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  char separator() const { return separator_; }

  // Why the last record is not whole, if it is not. None follows it.
  const std::string& damage() const { return damage_; }

  std::optional<TableRow> next() {
    for (; rest_.starts_with('\n'); rest_.remove_prefix(1)) ++line_;
    if (rest_.empty() || !damage_.empty()) return std::nullopt;
    TableRow record{line_};
    for (bool goes_on = true; goes_on && damage_.empty();) {
      goes_on = read_cell(record.cells.emplace_back());
      if (record.cells.size() > column_limit)
        damage_ = "this row has more than " + files::counted(column_limit, "cell");
    }
    return record;
  }

 private:
  // False at the end of the record.
  bool read_cell(std::string& cell) {
    bool quoted = false;
    bool has_content = false;
    char letter = 0;
    while (!rest_.empty()) {
      letter = rest_.front();
      rest_.remove_prefix(1);
      line_ += letter == '\n' ? 1 : 0;
      if (!quoted && (letter == separator_ || letter == '\n')) break;
      if (quoted && letter == '"' && rest_.starts_with('"')) {
        rest_.remove_prefix(1);
      } else if (letter == '"' && (quoted || !has_content)) {
        quoted = !quoted;
        continue;
      }
      has_content |= letter != ' ' && letter != '\t' && letter != '\n';
      if (cell.size() < longest_line) {
        cell += letter;
      } else if (has_content && !quoted) {
        const auto ends_cell = [&](char c) { return c == separator_ || c == '\n'; };
        rest_ = {std::ranges::find_if(rest_, ends_cell), rest_.end()};
      }
    }
    if (quoted) damage_ = "a quote in this row is never closed; is the file cut short?";
    cell = std::string(files::trimmed(plain_text(cell)));
    return letter == separator_;
  }

  std::string_view rest_;
  char separator_;
  int line_ = 1;
  std::string damage_;
};

bool is_blank(const Cells& cells) {
  return std::ranges::all_of(cells, [](const std::string& cell) { return cell.empty(); });
}

// "1,234" or "11.250": its mark may stand before decimals or between thousands.
bool is_ambiguous(std::string_view numeral) {
  const std::size_t mark = numeral.find_first_of(".,");
  return mark >= 1 && mark <= 3 && numeral.size() == mark + 4 && numeral.front() != '0' &&
         numeral.find_first_not_of("0123456789", mark + 1) == numeral.npos;
}

// Which mark the number puts before its decimals, if it shows that.
std::optional<char> decimal_mark_in(std::string_view numeral) {
  const std::size_t first = numeral.find_first_of(".,");
  if (first == numeral.npos || numeral.find_first_not_of(numeral_characters) != numeral.npos)
    return std::nullopt;
  if (first != numeral.find_last_of(".,"))
    return numeral[first] == ',' ? '.' : ',';  // The first groups digits.
  return is_ambiguous(numeral) ? std::nullopt : std::optional(numeral[first]);
}

// Takes out the marks between groups of three digits. A cell in any other form is left to be refused.
std::string plain_number(const std::string& cell, char decimal) {
  const std::size_t point = std::min(cell.find(decimal), cell.size());
  const std::string_view whole = std::string_view(cell).substr(0, point);
  const Words groups = split(whole, decimal == '.' ? ", '" : ". '");
  const auto is_group = [](std::string_view group) { return group.size() == 3 && is_digit(group.back()); };
  if (groups.empty() || !std::all_of(groups.begin() + 1, groups.end(), is_group)) return cell;
  std::string plain;
  for (const std::string_view group : groups) plain += group;
  return point == cell.size() ? plain : plain + "." + cell.substr(point + 1);
}

void take_own_unit(std::string& cell, Column& column) {
  const auto [numeral, word] = split_quantity(cell);
  const std::optional<Unit> unit =
      word.empty() || may_mean_bits(word) ? std::nullopt : unit_for(column.role, word);
  if (!unit) return;
  column.unit = unit;
  cell.resize(numeral.size());
}

void state_from_column(Setting setting, std::string_view text, const files::Place& place, Heading& heading) {
  try {
    state(setting, text, place, heading);
  } catch (const files::InputError& error) {
    throw files::InputError(place, fmt::format("in the column '{}': {}", name_of(setting), error.cause));
  }
}

// As perftest's options and people name them.
constexpr std::pair<std::string_view, Setting> other_setting_names[] = {
    {"senddepth", Setting::depth},      {"queuedepth", Setting::depth},   {"qp", Setting::qps},
    {"numqps", Setting::qps},           {"queuepairs", Setting::qps},     {"inlinesize", Setting::max_inline},
    {"maxinline", Setting::max_inline}, {"numpairs", Setting::pairs},     {"connection", Setting::service},
    {"outs", Setting::max_reads},       {"bidir", Setting::bidirectional}};

// The size and the iterations are cells of a row, not settings of a table.
std::optional<Setting> setting_titled(std::string_view key) {
  for (const auto& [name, setting] : other_setting_names) {
    if (key == name) return setting;
  }
  for (const auto& [name, setting] : fact_keys) {
    if (setting > Setting::iterations && key == name) return setting;
  }
  for (const Setting setting : all_of<Setting>()) {
    if (setting > Setting::iterations && key == key_of(name_of(setting))) return setting;
  }
  return std::nullopt;
}

// People leave out the separator before an empty one of these.
bool is_for_remarks(std::string_view key) {
  return key.empty() || key.starts_with("note") || key.starts_with("comment") || key.starts_with("remark");
}

// Reads the rows below one line of titles.
class CsvReader {
 public:
  CsvReader(std::string file, const Cells& titles) : file_(std::move(file)), titles_(titles) {
    for (const std::string& title : titles) {
      columns_.push_back(column_titled(title));
      keys_.push_back(key_of(title));
      settings_.push_back(setting_titled(keys_.back()));
    }
    // In the table of one of our sweeps, these are the bytes of all passes.
    if (const auto bytes = index_of("bytes"); bytes && index_of("passes"))
      columns_[*bytes].role = Role::other;
    if (index_of("unit")) value_ = index_of("measured") ? index_of("measured") : index_of("value");
    if (value_) settings_[*index_of("unit")].reset();
  }

  bool has_titles() const {
    const auto size = find_column(columns_, Role::size);
    return size && (has_value_column(columns_) || value_);
  }

  // Up to the end of the file, or to other titles, which it returns.
  std::optional<TableRow> read(int titles_line, Records& records, Collector& collector) {
    bool has_rows = false;
    const Records all = records;
    while (auto record = records.next()) {
      const Cells& cells = record->cells;
      if (!records.damage().empty()) throw files::InputError({file_, record->line}, records.damage());
      if (is_blank(cells) || cells == titles_) continue;
      if (are_titles(cells)) return record;
      if (cells.front().starts_with('#') || cells.front().starts_with("```")) continue;
      if (!std::exchange(has_rows, true)) note_titles(titles_line, *record, collector);
      const char decimal = decimal_mark_for(*record, all, collector);
      const Table table = table_of(*record, decimal);
      collector.add(table, *record);
      collector.end_table();
    }
    if (!has_rows) collector.note(titles_line, "there are titles, but no rows below them");
    return std::nullopt;
  }

 private:
  std::optional<std::size_t> index_of(std::string_view key) const {
    const auto found = std::ranges::find(keys_, key);
    if (found == keys_.end()) return std::nullopt;
    return found - keys_.begin();
  }

  std::string_view cell(const TableRow& record, std::string_view key) const {
    const auto index = index_of(key);
    return index && *index < record.cells.size() ? std::string_view(record.cells[*index]) : "";
  }

  static bool are_titles(const Cells& cells) {
    const auto is_number = [](const std::string& cell) {
      return !cell.empty() && is_digit(cell.front()) && !contains(cell, "%");
    };
    return std::ranges::none_of(cells, is_number) && CsvReader("", cells).has_titles();
  }

  bool holds_number(std::size_t index) const {
    return index < columns_.size() && (columns_[index].role != Role::other || index == value_);
  }

  // A column of another name counts only if it holds the name of a benchmark.
  std::optional<std::size_t> benchmark_column(const TableRow& record) const {
    if (const auto index = index_of("benchmark")) return index;
    for (const char* key : {"test", "program", "tool", "name"}) {
      if (find_benchmark(cell(record, key))) return index_of(key);
    }
    return std::nullopt;
  }

  void note_titles(int line, const TableRow& first_row, Collector& collector) const {
    constexpr std::size_t most_named = 12;
    Cells unused;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const bool is_used =
          holds_number(i) || settings_[i] || i == benchmark_column(first_row) || keys_[i] == "unit";
      if (!is_used && !keys_[i].empty() && unused.size() < most_named)
        unused.push_back(files::in_quotes(titles_[i]));
      if (columns_[i].bytes_each > 1 && !contains(keys_[i], "ib"))
        collector.note(line, fmt::format("{} is taken to count in 1024s, as the benchmarks do",
                                         files::in_quotes(titles_[i])));
    }
    Words units(titles_.begin(), titles_.end());
    units.push_back(cell(first_row, "unit"));
    if (const auto doubtful = std::ranges::find_if(units, may_mean_bits); doubtful != units.end()) {
      collector.note(
          first_row.line,
          fmt::format("'{}' is taken for bytes; for bits, write a small b, as in Gb/s", *doubtful));
    }
    if (unused.empty()) return;
    collector.note(line, fmt::format("the {} {} not used", unused.size() == 1 ? "column" : "columns",
                                     files::listed(unused, "and") + (unused.size() == 1 ? " is" : " are")));
  }

  // Dates, versions and addresses have dots too, so only columns of numbers count.
  std::optional<char> shown_mark(Records records) const {
    while (const auto record = records.next()) {
      for (std::size_t i = 0; i < record->cells.size(); ++i) {
        const auto mark =
            holds_number(i) ? decimal_mark_in(split_quantity(record->cells[i]).numeral) : std::nullopt;
        if (mark) return mark;
      }
    }
    return std::nullopt;
  }

  // The file is searched once a row needs it. Where no number shows the mark, commas between the cells
  // suggest a decimal point, and semicolons a decimal comma.
  char decimal_mark_for(const TableRow& record, const Records& all, Collector& collector) {
    for (std::size_t i = 0; i < record.cells.size() && !decimal_; ++i) {
      const std::string& cell = record.cells[i];
      if (!holds_number(i) || cell.find_first_of(".,") == cell.npos) continue;
      if (!std::exchange(is_searched_, true)) decimal_ = shown_mark(all);
      if (decimal_ || !is_ambiguous(split_quantity(cell).numeral)) continue;
      const bool is_comma = contains(cell, ",");
      if (all.separator() == ';' || (is_comma && all.separator() != ',')) {
        throw files::InputError(
            {file_, record.line},
            fmt::format("'{}' is ambiguous: its {} may stand before decimals or between thousands; "
                        "save the file with a decimal point and commas between the cells",
                        cell, is_comma ? "comma" : "dot"));
      }
      if (!is_comma && all.separator() == ',') continue;
      collector.note(record.line, fmt::format("the {} in '{}' and those below are taken to stand {}",
                                              is_comma ? "comma" : "dot", cell,
                                              is_comma ? "between thousands" : "before decimals"));
      decimal_ = '.';
    }
    return decimal_.value_or('.');
  }

  // Each record may name its own benchmark and settings, and so is a table. Its numbers are made plain.
  Table table_of(TableRow& record, char decimal) const {
    const files::Place place{file_, record.line};
    Table table{record.line, {}, columns_};
    if (const auto index = benchmark_column(record)) table.heading.benchmark = cell(record, keys_[*index]);
    Cells& cells = record.cells;
    if (cells.size() > titles_.size() && !is_blank(Cells(cells.begin() + titles_.size(), cells.end()))) {
      throw files::InputError(place,
                              fmt::format("this row has {} cells under {} titles; quote numbers that hold "
                                          "a comma",
                                          cells.size(), titles_.size()));
    }
    while (cells.size() < keys_.size() && is_for_remarks(keys_[cells.size()])) cells.emplace_back();
    for (std::size_t i = 0; i < settings_.size() && cells.size() >= settings_.size(); ++i) {
      const bool counts_hosts = settings_[i] >= Setting::ranks && settings_[i] <= Setting::ranks_per_node &&
                                settings_[i] != Setting::rails;
      if (counts_hosts && !number_in(cells[i])) continue;  // It names them.
      if (settings_[i] && !cells[i].empty()) state_from_column(*settings_[i], cells[i], place, table.heading);
    }
    if (value_) {
      table.columns[*value_] = column_titled(cell(record, "unit"));
      table.columns[*value_].exact_unit = true;
      table.columns[*value_].claim = Claim::measured;
    }
    for (std::size_t i = 0; i < std::min(cells.size(), columns_.size()); ++i) {
      Column& column = table.columns[i];
      if (column.role > Role::iterations) take_own_unit(cells[i], column);
      if (column.role != Role::other || i == value_) cells[i] = plain_number(cells[i], decimal);
    }
    return table;
  }

  std::string file_;
  Cells titles_;
  std::vector<std::string> keys_;
  std::vector<Column> columns_;
  std::optional<std::size_t> value_;  // The column whose unit stands beside it in each record.
  std::vector<std::optional<Setting>> settings_;
  bool is_searched_ = false;
  std::optional<char> decimal_;
};

// Titles may follow a few lines of remarks, but not a program's whole banner: that is printed output.
constexpr std::size_t most_leading_records = 8;

}  // namespace

bool read_csv(const files::TextFile& file, Collector& collector) {
  for (const char separator : {',', ';', '\t'}) {
    Records records(file.text, separator);
    for (std::size_t i = 0; i < most_leading_records; ++i) {
      const auto record = records.next();
      if (!record || !records.damage().empty()) break;
      const Cells& titles = record->cells;
      if (titles.size() == 1 && title_in(titles.front())) return false;
      const bool is_printed = separator == '\t' && titles.front().starts_with('#');
      if (is_printed || !CsvReader(file.name, titles).has_titles()) continue;
      for (std::optional<TableRow> next = record; next;)
        next = CsvReader(file.name, next->cells).read(next->line, records, collector);
      return true;
    }
  }
  return false;
}

}  // namespace verbcheck::analysis
