#include <fmt/core.h>

#include "analysis/show/phrases.hpp"
#include "analysis/show/plot.hpp"
#include "analysis/show/show.hpp"
#include "files/html.hpp"

namespace verbcheck::analysis {
namespace {

using files::element;
using files::table_element;

constexpr std::string_view comparison_style = R"(
:root { --simulated: #0b62c4; --measured: #c2500a; --band: #2da44e22; --block: #0b62c418; }
@media (prefers-color-scheme: dark) { :root { --simulated: #62aeff; --measured: #ff9d57; --block: #62aeff22; } }
body { max-width: 1500px; margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h2 { margin: 0; } p { margin: .2rem 0; }
main { display: grid; gap: 2rem 2.5rem; grid-template-columns: repeat(auto-fill, minmax(min(100%, 560px), 1fr));
  margin: 1.5rem 0; }
section { border-top: 1px solid var(--rule); padding-top: .8rem; min-width: 0; }
.faint, summary { color: var(--faint); font-size: .9rem; } .bad { color: var(--bad); font-weight: 600; }
summary { cursor: pointer; } table { font-size: .88rem; white-space: nowrap; }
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
)";

std::string html_paragraphs(const std::vector<std::string>& lines, std::string_view kind) {
  std::string html;
  for (const std::string& line : lines) html += element("p", line, kind);
  return html;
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
  return "<section>\n" + element("h2", sweep.title) + element("p", sweep.source, "faint") +
         plot_of(sweep, judgement.gate) + html_paragraphs(error_lines(sweep.rows), "") +
         html_paragraphs(remark_lines(sweep), "faint") + "<details><summary>Rows</summary>" +
         table_element(row_table(sweep)) + "</details>\n</section>\n";
}

}  // namespace

std::string comparison_page(const Comparison& comparison, const Judgement& judgement) {
  const std::string title = fmt::format("{} against {}", comparison.simulated_name, comparison.measured_name);
  std::string html =
      html_paragraphs(verdict_lines(comparison, judgement), judgement.failures.empty() ? "" : "bad");
  html += html_paragraphs(error_lines(comparison.rows()), "") + legend_of(comparison, judgement);
  html += html_paragraphs(notice_lines(comparison), "faint") + "<main>\n";
  for (const ComparedSweep& sweep : comparison.sweeps) html += section_of(sweep, judgement);
  html += "</main>\n" + table_element(outcome_table(comparison)) + table_element(limit_table(comparison));
  return files::html_page(title, comparison_style, html);
}

}  // namespace verbcheck::analysis
