#include "files/html.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "files/escape.hpp"

namespace verbcheck::files {
namespace {

constexpr std::string_view common_style = R"(
:root { color-scheme: light dark; --paper: #fff; --ink: #1c2128; --faint: #636c76; --rule: #d0d7de;
  --thread: #0969da; --nic: #8250df; --note: #9a6700; --bad: #cf222e; --wash: #f6f8fa; }
@media (prefers-color-scheme: dark) { :root { --paper: #0d1117; --ink: #e6edf3; --faint: #9198a1;
  --rule: #3d444d; --thread: #58a6ff; --nic: #bc8cff; --note: #e3b341; --bad: #ff7b72; --wash: #161b22; } }
body { margin: 2rem; background: var(--paper); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; }
h1 { font-size: 1.2rem; overflow-wrap: anywhere; }
h2 { font-size: 1rem; margin-top: 2rem; overflow-wrap: anywhere; }
.table { overflow-x: auto; margin: 1rem 0; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .2rem .7rem; border-bottom: 1px solid var(--rule); text-align: left; }
th { color: var(--faint); font-weight: normal; }
.number { text-align: right; white-space: nowrap; }
)";

}  // namespace

std::string html_page(std::string_view title, std::string_view style, std::string_view body) {
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
      "<meta name=\"generator\" content=\"verbcheck\">\n"
      "<meta name=\"viewport\" content=\"width=device-width\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
      "'unsafe-inline'\">\n"
      "<title>{0}</title>\n<style>{1}{2}</style>\n</head>\n<body>\n<h1>{0}</h1>\n{3}</body>\n</html>\n",
      escape_markup(title), common_style, style, body);
}

std::string element(std::string_view tag, std::string_view text, std::string_view css_class) {
  const std::string attribute = css_class.empty() ? "" : fmt::format(" class=\"{}\"", css_class);
  return fmt::format("<{0}{1}>{2}</{0}>\n", tag, attribute, escape_markup(text));
}

std::string table_element(const std::vector<Row>& rows) {
  if (rows.size() < 2) return "";
  std::vector<bool> has_numbers;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    has_numbers.resize(std::max(has_numbers.size(), rows[row].size()));
    for (std::size_t i = 0; row > 0 && i < rows[row].size(); ++i) {
      if (rows[row][i].find_first_of("0123456789") == (rows[row][i].find_first_of("+-") == 0 ? 1 : 0))
        has_numbers[i] = true;
    }
  }
  std::string html = "<div class=\"table\"><table>\n";
  for (const Row& row : rows) {
    html += "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) {
      html += fmt::format("<{0}{1}>{2}</{0}>", &row == &rows.front() ? "th" : "td",
                          has_numbers[i] ? " class=\"number\"" : "", escape_markup(row[i]));
    }
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
}

double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least * (1 - 1e-3)) return factor * power;
  }
  return 10 * power;
}

}  // namespace verbcheck::files
