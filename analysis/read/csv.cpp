#include <fmt/core.h>

#include <algorithm>

#include "verbcheck/analysis/read/collector.hpp"
#include "verbcheck/analysis/read/heading.hpp"
#include "verbcheck/files/quantity.hpp"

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

// Which mark the numbers of a file put before their decimals, if any of them shows it. "1,234" does not.
std::optional<char> decimal_mark(Records records) {
  while (const auto record = records.next()) {
    for (const std::string& whole_cell : record->cells) {
      const std::string_view cell = split_quantity(whole_cell).numeral;
      const std::size_t last = cell.find_last_of(".,");
      if (last == cell.npos || cell.find_first_not_of(numeral_characters) != cell.npos) continue;
      const std::size_t first = cell.find_first_of(".,");
      if (first != last) return cell[first] == ',' ? '.' : ',';  // The first of several marks groups digits.
      if (cell.size() - last != 4 || last > 3 || cell.front() == '0') return cell[last];
    }
  }
  return std::nullopt;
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

class CsvReader {
 public:
  CsvReader(std::string file, const Cells& titles) : file_(std::move(file)), titles_(titles) {
    for (const std::string& title : titles) {
      columns_.push_back(column_titled(title));
      keys_.push_back(key_of(title));
    }
    // In the table of one of our sweeps, these are the bytes of all passes.
    if (const auto bytes = index_of("bytes"); bytes && index_of("passes"))
      columns_[*bytes].role = Role::other;
    if (index_of("unit")) value_ = index_of("measured") ? index_of("measured") : index_of("value");
  }

  bool has_titles() const {
    const auto size = find_column(columns_, Role::size);
    return size && (has_value_column(columns_) || value_);
  }

  // False if there is no row.
  bool read(Records records, Collector& collector) const {
    bool has_rows = false;
    bool is_noted = false;
    const auto has_mark = [](const std::string& cell) { return cell.find_first_of(".,") != cell.npos; };
    const Records all = records;
    // Looked for once a row needs it: that may take the whole file.
    std::optional<std::optional<char>> shown;
    while (auto record = records.next()) {
      const Cells& cells = record->cells;
      if (!records.damage().empty()) throw files::InputError({file_, record->line}, records.damage());
      const bool is_remark = cells.front().starts_with('#') || cells.front().starts_with("```");
      if (is_remark || is_blank(cells) || cells == titles_) continue;
      if (!shown && std::ranges::any_of(cells, has_mark)) shown = decimal_mark(all);
      const std::optional<char> mark = shown.value_or(std::nullopt);
      if (const std::string* doubtful = mark || is_noted ? nullptr : value_with_comma(*record)) {
        if (records.separator() != ',') refuse_ambiguous_number(*doubtful, record->line);
        collector.note(
            record->line,
            fmt::format("the comma in '{}' and those below are taken to stand between thousands", *doubtful));
        is_noted = true;
      }
      if (!has_rows) note_units_in_capitals(*record, collector);
      const Table table = table_of(*record, mark.value_or('.'));
      collector.add(table, *record);
      collector.end_table();
      has_rows = true;
    }
    return has_rows;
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

  void note_units_in_capitals(const TableRow& first_row, Collector& collector) const {
    Words units(titles_.begin(), titles_.end());
    units.push_back(cell(first_row, "unit"));
    const auto doubtful = std::ranges::find_if(units, may_mean_bits);
    if (doubtful == units.end()) return;
    collector.note(first_row.line,
                   fmt::format("'{}' is taken for bytes; for bits, write a small b, as in Gb/s", *doubtful));
  }

  const std::string* value_with_comma(const TableRow& record) const {
    for (std::size_t i = 0; i < std::min(columns_.size(), record.cells.size()); ++i) {
      const bool is_value = columns_[i].role > Role::iterations || i == value_;
      if (is_value && contains(record.cells[i], ",")) return &record.cells[i];
    }
    return nullptr;
  }

  [[noreturn]] void refuse_ambiguous_number(const std::string& cell, int line) const {
    throw files::InputError({file_, line},
                            fmt::format("the comma in '{}' may stand before decimals or between thousands; "
                                        "save the numbers with a decimal point",
                                        cell));
  }

  // Each record may name its own benchmark and settings, and so is a table. Its numbers are made plain.
  Table table_of(TableRow& record, char decimal) const {
    const files::Place place{file_, record.line};
    Table table{record.line, {.benchmark = std::string(cell(record, "benchmark"))}, columns_};
    Cells& cells = record.cells;
    if (cells.size() > titles_.size() && !is_blank(Cells(cells.begin() + titles_.size(), cells.end()))) {
      throw files::InputError(place,
                              fmt::format("this row has {} cells under {} titles; quote numbers that hold "
                                          "a comma",
                                          cells.size(), titles_.size()));
    }
    for (const Setting setting : all_of<Setting>()) {
      const std::string_view text = cell(record, key_of(name_of(setting)));
      const bool is_column = setting == Setting::size || setting == Setting::iterations;
      if (!text.empty() && !is_column && !(value_ && setting == Setting::unit)) {
        state_from_column(setting, text, place, table.heading);
      }
    }
    if (value_) {
      table.columns[*value_] = column_titled(cell(record, "unit"));
      table.columns[*value_].exact_unit = true;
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
      const CsvReader reader(file.name, titles);
      if (!reader.has_titles() || is_printed) continue;
      if (!reader.read(records, collector))
        collector.note(record->line, "there are titles, but no rows below them");
      return true;
    }
  }
  return false;
}

}  // namespace verbcheck::analysis
