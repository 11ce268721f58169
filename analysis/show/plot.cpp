#include "analysis/show/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/show/phrases.hpp"
#include "files/escape.hpp"
#include "files/html.hpp"
#include "files/quantity.hpp"

namespace verbcheck::analysis {
namespace {

using files::escape_markup;

constexpr double plot_width = 720;
constexpr double plot_left = 64;
constexpr double plot_right = plot_width - 12;
constexpr double values_top = 22;
constexpr double values_bottom = 250;
constexpr double errors_top = 282;
constexpr double errors_bottom = 366;
constexpr double strip_top = 380;
constexpr double strip_height = 20;
constexpr double letter_width = 6.2;

struct Scale {
  double low = 0;
  double high = 1;
  double from = 0;
  double to = 1;

  double at(double value) const { return from + (value - low) / (high - low) * (to - from); }
};

// An empty message stands one step to the left of one byte.
double octave_of(ByteCount size) { return size == 0 ? -1 : std::log2(static_cast<double>(size)); }

std::string text_at(double x, double y, std::string_view kind, std::string_view text) {
  return fmt::format(R"(<text class="{}" x="{:.1f}" y="{:.1f}">{}</text>)", kind, x, y, escape_markup(text));
}

std::string level_at(double y, std::string_view kind, std::string_view label) {
  return fmt::format(R"(<path class="{}" d="M{} {:.1f}H{}"/>)", kind, plot_left, y, plot_right) +
         text_at(plot_left - 6, y + 4, "end", label);
}

std::string tooltip(const ComparedSweep& sweep, const ComparedRow& row) {
  const std::string_view unit = name_of(unit_of(sweep.metric));
  return fmt::format("<title>{}</title>",
                     escape_markup(fmt::format(
                         "{} {}\nmeasured {} {}\nsimulated {} {} ({}, {})\n{}", files::format_size(row.size),
                         row.variant, format_value(row.measured), unit, format_value(row.simulated), unit,
                         signed_percent(row.error()), name_of(row.standing), row.bottleneck)));
}

// Outliers are left out, so that they do not flatten the other bars.
double largest_usual_error(const std::vector<ComparedRow>& rows) {
  constexpr double outlier_factor = 5;
  std::vector<double> errors;
  errors.reserve(rows.size());
  for (const ComparedRow& row : rows) errors.push_back(std::abs(row.error()));
  std::ranges::sort(errors);
  const double third_quartile = errors[3 * (errors.size() - 1) / 4];
  return *std::prev(std::ranges::upper_bound(errors, outlier_factor * third_quartile));
}

class Plot {
 public:
  Plot(const ComparedSweep& sweep, std::optional<Gate> gate) : sweep_(sweep), gate_(gate), rows_(sweep.rows) {
    std::ranges::stable_sort(rows_, {}, &ComparedRow::size);
    sizes_ = {octave_of(rows_.front().size) - 0.5, octave_of(rows_.back().size) + 0.5, plot_left, plot_right};
  }

  std::string draw() const {
    const bool has_strip = !rows_.front().bottleneck.empty();
    const double axis = has_strip ? strip_top + strip_height : errors_bottom;
    return fmt::format(
        R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}{}{}{}</svg>)", plot_width, axis + 26,
        escape_markup(fmt::format("{} of {} by message size", name_of(sweep_.metric), sweep_.title)),
        size_axis(axis), values(), errors(), has_strip ? bottlenecks() : "");
  }

 private:
  double x_of(const ComparedRow& row) const { return sizes_.at(octave_of(row.size)); }

  std::string size_axis(double y) const {
    constexpr double least_gap = 54;
    std::string svg;
    double last = -least_gap;
    for (const ComparedRow& row : rows_) {
      if (x_of(row) - last < least_gap) continue;
      last = x_of(row);
      svg += fmt::format(R"(<path class="grid" d="M{0:.1f} {1}V{2}M{0:.1f} {3}V{4}"/>)", last, values_top,
                         values_bottom, errors_top, errors_bottom);
      svg += text_at(last, y + 17, "middle", files::format_size(row.size));
    }
    return svg;
  }

  Scale value_scale() const {
    double low = std::log10(rows_.front().measured);
    double high = low;
    for (const ComparedRow& row : rows_) {
      low = std::min({low, std::log10(row.measured), std::log10(row.simulated)});
      high = std::max({high, std::log10(row.measured), std::log10(row.simulated)});
    }
    const double margin = std::max(0.06 * (high - low), (0.8 - (high - low)) / 2);
    return {low - margin, high + margin, values_bottom, values_top};
  }

  std::string values() const {
    const Scale scale = value_scale();
    std::string svg = text_at(plot_left, values_top - 8, "name",
                              fmt::format("{}, {}", name_of(sweep_.metric), name_of(unit_of(sweep_.metric))));
    for (int power = static_cast<int>(std::floor(scale.low)); power <= scale.high; ++power) {
      for (const double step : {1, 2, 5}) {
        const double level = power + std::log10(step);
        if (level < scale.low || level > scale.high || (step != 1 && scale.high - scale.low > 3)) continue;
        svg += level_at(scale.at(level), "grid", fmt::format("{:g}", step * std::pow(10, power)));
      }
    }
    std::string line;
    std::string marks;
    for (const ComparedRow& row : rows_) {
      const double simulated = scale.at(std::log10(row.simulated));
      line += fmt::format("{:.1f},{:.1f} ", x_of(row), simulated);
      marks +=
          fmt::format(R"(<circle class="simulated" cx="{:.1f}" cy="{:.1f}" r="1.8"/>)", x_of(row), simulated);
      if (row.is_undetermined) marks += text_at(x_of(row), simulated - 4, "middle", "*");
      marks += fmt::format(R"(<circle class="measured {}" cx="{:.1f}" cy="{:.1f}" r="4">{}</circle>)",
                           name_of(row.standing), x_of(row), scale.at(std::log10(row.measured)),
                           tooltip(sweep_, row));
    }
    return svg + fmt::format(R"(<polyline class="simulated" points="{}"/>)", line) + marks;
  }

  std::string errors() const {
    const double tolerance = gate_ ? gate_->tolerance : 0;
    const double reach = files::round_step(std::max({largest_usual_error(rows_), tolerance, 0.02}));
    const Scale scale{-reach, reach, errors_bottom, errors_top};
    std::string svg = text_at(plot_left, errors_top - 8, "name", "error: simulated / measured - 1");
    if (gate_) {
      svg += fmt::format(R"(<rect class="band" x="{}" y="{:.1f}" width="{}" height="{:.1f}"/>)", plot_left,
                         scale.at(tolerance), plot_right - plot_left,
                         scale.at(-tolerance) - scale.at(tolerance));
    }
    for (const double level : {-reach, reach})
      svg += level_at(scale.at(level), "grid", fmt::format("{:+g}%", 100 * level));
    svg += level_at(scale.at(0), "zero", "0");
    std::string labels;
    double free_from = 0;
    for (const ComparedRow& row : rows_) {
      const double end = scale.at(std::clamp(row.error(), -reach, reach));
      if (std::abs(row.error()) > reach) labels += cut_mark(row, end, scale.at(0), free_from);
      svg +=
          fmt::format(R"(<rect class="error {}" x="{:.1f}" y="{:.1f}" width="7" height="{:.1f}">{}</rect>)",
                      name_of(row.standing), x_of(row) - 3.5, std::min(end, scale.at(0)),
                      std::max(std::abs(end - scale.at(0)), 0.5), tooltip(sweep_, row));
    }
    return svg + labels;
  }

  // An arrowhead on a bar that goes beyond the scale, and its value if no other label is in the way. The
  // value goes on the other side of the zero line, where it does not cover the neighbouring bars.
  std::string cut_mark(const ComparedRow& row, double end, double zero, double& free_from) const {
    const bool is_up = row.error() > 0;
    std::string svg = fmt::format(R"(<path class="error" d="M{:.1f} {:.1f}h12l-6 {}z"/>)", x_of(row) - 6, end,
                                  is_up ? -7 : 7);
    const std::string label = signed_percent(row.error());
    const double width = letter_width * static_cast<double>(label.size());
    const double left = std::clamp(x_of(row) - width / 2, plot_left, plot_right - width);
    if (left < free_from) return svg;
    free_from = left + width;
    return svg + text_at(left, is_up ? zero + 13 : zero - 5, "", label);
  }

  // One block for each run of sizes with the same bottleneck.
  std::string bottlenecks() const {
    std::string svg = text_at(plot_left - 6, strip_top + 14, "end", "bound by");
    double start = plot_left;
    bool shaded = false;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const std::string& name = rows_[i].bottleneck;
      const bool is_last = i + 1 == rows_.size();
      if (!is_last && rows_[i + 1].bottleneck == name) continue;
      const double end = is_last ? plot_right : (x_of(rows_[i]) + x_of(rows_[i + 1])) / 2;
      svg += fmt::format(
          R"(<rect class="bound {}" x="{:.1f}" y="{}" width="{:.1f}" height="{}"><title>{}</title></rect>)",
          shaded ? "shaded" : "", start, strip_top, end - start, strip_height, escape_markup(name));
      const auto room = static_cast<std::size_t>((end - start) / letter_width);
      const std::string label = name.size() <= room ? name : room > 1 ? name.substr(0, room - 1) + "…" : "";
      svg += text_at((start + end) / 2, strip_top + 14, "middle label", label);
      start = end;
      shaded = !shaded;
    }
    return svg;
  }

  const ComparedSweep& sweep_;
  std::optional<Gate> gate_;
  std::vector<ComparedRow> rows_;
  Scale sizes_;
};

}  // namespace

std::string plot_of(const ComparedSweep& sweep, std::optional<Gate> gate) { return Plot(sweep, gate).draw(); }

}  // namespace verbcheck::analysis
