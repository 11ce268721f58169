#include <fmt/core.h>

#include "analysis/show/phrases.hpp"
#include "analysis/show/plot.hpp"
#include "analysis/show/show.hpp"
#include "files/escape.hpp"

namespace verbcheck::analysis {
namespace {

using files::escape_markup;

constexpr std::string_view page_head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="verbcheck">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --paper: #fff; --ink: #1c2128; --faint: #59636e; --rule: #dde1e6;
  --simulated: #0b62c4; --measured: #c2500a; --bad: #c01c28; --band: #2da44e22; --block: #0b62c418; }
@media (prefers-color-scheme: dark) {
  :root { --paper: #14181d; --ink: #e3e8ee; --faint: #9aa5b1; --rule: #2e363f; --simulated: #62aeff;
    --measured: #ff9d57; --bad: #ff7b72; --block: #62aeff22; }
}
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 1500px; margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.4rem; } h2 { font-size: 1.05rem; margin: 0; } p { margin: .2rem 0; }
main { display: grid; gap: 2rem 2.5rem; grid-template-columns: repeat(auto-fill, minmax(min(100%, 560px), 1fr));
  margin: 1.5rem 0; }
section { border-top: 1px solid var(--rule); padding-top: .8rem; min-width: 0; }
.faint, summary { color: var(--faint); font-size: .9rem; } .bad { color: var(--bad); font-weight: 600; }
.scrolls { overflow-x: auto; } summary { cursor: pointer; }
table { border-collapse: collapse; font-size: .88rem; font-variant-numeric: tabular-nums; margin: .6rem 0; }
th, td { padding: .12rem .6rem; text-align: right; white-space: nowrap; border-bottom: 1px solid var(--rule); }
section svg { width: 100%; margin-top: .5rem; } .key svg { width: 24px; height: 12px; }
.key span { margin-right: 1.2rem; white-space: nowrap; }
text { font-size: 11.5px; fill: var(--faint); } .name, .label { fill: var(--ink); } .label { pointer-events: none; }
.end { text-anchor: end; } .middle { text-anchor: middle; }
.grid { stroke: var(--rule); } .zero { stroke: var(--faint); } .band { fill: var(--band); }
polyline.simulated { fill: none; stroke: var(--simulated); stroke-width: 1.8; pointer-events: none; }
circle.simulated { fill: var(--simulated); }
.measured, .error { fill: var(--measured); stroke: var(--measured); stroke-width: 1.3; }
.measured.fitted, .error.fitted { fill: transparent; }
.bound { fill: var(--block); stroke: var(--paper); } .shaded { fill: var(--rule); }
</style>
)";

std::string element(std::string_view tag, std::string_view kind, std::string_view text) {
  return fmt::format("<{0} class=\"{1}\">{2}</{0}>\n", tag, kind, escape_markup(text));
}

std::string html_paragraphs(const std::vector<std::string>& lines, std::string_view kind) {
  std::string html;
  for (const std::string& line : lines) html += element("p", kind, line);
  return html;
}

std::string html_table(const std::vector<files::Row>& rows) {
  if (rows.size() < 2) return "";
  std::string html = "<div class=\"scrolls\"><table>\n";
  for (const files::Row& row : rows) {
    html += "<tr>";
    for (const std::string& cell : row) {
      html += fmt::format("<{0}>{1}</{0}>", &row == &rows.front() ? "th" : "td", escape_markup(cell));
    }
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
}

std::string legend_of(const Comparison& comparison, const Judgement& judgement) {
  if (comparison.sweeps.empty()) return "";
  const auto entry = [](std::string_view shape, std::string_view meaning) {
    return fmt::format(R"(<span><svg aria-hidden="true">{}</svg> {}</span> )", shape, meaning);
  };
  const std::vector<ComparedRow> rows = comparison.rows();
  std::string html = entry(R"(<polyline class="simulated" points="0,6 24,6"/>)", "simulated");
  for (const auto& [standing, meaning] :
       {std::pair(Standing::compared, "measured"), std::pair(Standing::predicted, "measured, and predicted"),
        std::pair(Standing::fitted, "measured, and used in the fit")}) {
    if (errors_of(rows, standing).rows == 0) continue;
    html += entry(fmt::format(R"(<circle class="measured {}" cx="12" cy="6" r="4"/>)", name_of(standing)),
                  meaning);
  }
  if (judgement.gate) html += entry(R"(<rect class="band" width="24" height="12"/>)", "tolerance");
  return fmt::format("<p class=\"key faint\">{}</p>\n", html);
}

std::string section_of(const ComparedSweep& sweep, const Judgement& judgement) {
  return "<section>\n" + element("h2", "", sweep.title) + element("p", "faint", sweep.source) +
         plot_of(sweep, judgement.gate) + html_paragraphs(error_lines(sweep.rows), "") +
         html_paragraphs(remark_lines(sweep), "faint") + "<details><summary>Rows</summary>" +
         html_table(row_table(sweep)) + "</details>\n</section>\n";
}

}  // namespace

std::string comparison_page(const Comparison& comparison, const Judgement& judgement) {
  const std::string title = fmt::format("{} against {}", comparison.simulated_name, comparison.measured_name);
  std::string html = fmt::format("{}<title>verbcheck: {}</title>\n<body>\n", page_head, escape_markup(title));
  html += element("h1", "", title);
  html += html_paragraphs(verdict_lines(comparison, judgement), judgement.failures.empty() ? "" : "bad");
  html += html_paragraphs(error_lines(comparison.rows()), "") + legend_of(comparison, judgement);
  html += html_paragraphs(notice_lines(comparison), "faint") + "<main>\n";
  for (const ComparedSweep& sweep : comparison.sweeps) html += section_of(sweep, judgement);
  return html + "</main>\n" + html_table(outcome_table(comparison)) + html_table(limit_table(comparison)) +
         "</body>\n</html>\n";
}

}  // namespace verbcheck::analysis
