#include "report/graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "files/escape.hpp"
#include "files/html.hpp"
#include "files/quantity.hpp"

namespace verbcheck::report {
namespace {

// In pixels.
constexpr double graph_width = 520;
constexpr double graph_height = 270;
constexpr double graph_left = 78;
constexpr double graph_right = graph_width - 30;
constexpr double graph_top = 12;
constexpr double graph_bottom = graph_height - 44;

class AxisScale {
 public:
  AxisScale(const GraphAxis& axis, const std::vector<double>& values, double from, double to)
      : from_(from), to_(to), ticks_(axis.ticks) {
    constexpr double far_apart = 15;
    const auto [least, most] = std::ranges::minmax(values);
    is_logarithmic_ = axis.may_be_logarithmic && least > 0 && most > far_apart * least;
    if (!ticks_.empty()) {
      low_ = std::min(least, ticks_.front());
      high_ = std::max(most, ticks_.back());
    } else if (is_logarithmic_) {
      const auto last = static_cast<int>(std::ceil(std::log10(most)));
      for (auto power = static_cast<int>(std::floor(std::log10(least))); power <= last; ++power)
        ticks_.push_back(std::pow(10, power));
      low_ = ticks_.front();
      high_ = ticks_.back();
    } else {
      const double step = most > 0 ? files::round_step(most / 5) : 1;
      const auto steps = static_cast<int>(std::ceil(most / step - 1e-3));
      for (int i = 0; i <= steps; ++i) ticks_.push_back(i * step);
      high_ = ticks_.back();
    }
  }

  double at(double value) const {
    if (high_ <= low_) return (from_ + to_) / 2;
    const double part =
        is_logarithmic_ ? std::log(value / low_) / std::log(high_ / low_) : (value - low_) / (high_ - low_);
    return from_ + part * (to_ - from_);
  }

  std::vector<double> ticks(double least_gap) const {
    std::vector<double> shown;
    for (const double tick : ticks_) {
      if (shown.empty() || std::abs(at(tick) - at(shown.back())) >= least_gap) shown.push_back(tick);
    }
    return shown;
  }

 private:
  double from_;
  double to_;
  std::vector<double> ticks_;
  double low_ = 0;
  double high_ = 0;
  bool is_logarithmic_ = false;
};

std::string label_at(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                     files::escape_markup(text));
}

std::string curve_element(const Curve& curve, std::size_t colour, const AxisScale& xs, const AxisScale& ys) {
  std::string line;
  std::string dots;
  for (const GraphPoint& point : curve.points) {
    line += fmt::format("{:.1f},{:.1f} ", xs.at(point.x), ys.at(point.y));
    if (point.note.empty()) continue;
    dots += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3"{}><title>{}</title></circle>)",
                        xs.at(point.x), ys.at(point.y), point.is_hollow ? R"( class="hollow")" : "",
                        files::escape_markup(point.note));
  }
  return fmt::format("<g class=\"curve{}\">{}{}</g>\n", colour,
                     curve.is_joined ? "<polyline points=\"" + line + "\"/>" : "", dots);
}

}  // namespace

std::string graph_element(const std::string& title, const GraphAxis& x, const GraphAxis& y,
                          const std::vector<Curve>& curves) {
  std::vector<double> x_values;
  std::vector<double> y_values;
  for (const Curve& curve : curves) {
    for (const GraphPoint& point : curve.points) {
      if (!std::isfinite(point.x) || !std::isfinite(point.y)) return "";
      x_values.push_back(point.x);
      y_values.push_back(point.y);
    }
  }
  if (x_values.empty()) return "";
  const AxisScale xs(x, x_values, graph_left, graph_right);
  const AxisScale ys(y, y_values, graph_bottom, graph_top);

  std::string svg;
  for (const double tick : xs.ticks(56)) {
    svg += fmt::format(R"(<path d="M{:.1f} {}V{}"/>)", xs.at(tick), graph_top, graph_bottom);
    svg += label_at(xs.at(tick), graph_bottom + 17, "middle", x.label(tick));
  }
  for (const double tick : ys.ticks(18)) {
    svg += fmt::format(R"(<path d="M{} {:.1f}H{}"/>)", graph_left, ys.at(tick), graph_right);
    svg += label_at(graph_left - 8, ys.at(tick) + 4, "end", y.label(tick));
  }
  svg += label_at((graph_left + graph_right) / 2, graph_height - 6, "middle", x.title);
  std::string legend;
  for (std::size_t i = 0; i < curves.size(); ++i) {
    svg += curve_element(curves[i], i % most_curves, xs, ys);
    if (curves.size() == 1) continue;
    legend += fmt::format("<span class=\"curve{}\">&#9679; {}</span> ", i % most_curves,
                          files::escape_markup(curves[i].name));
  }
  return fmt::format(
      "<figure><figcaption>{0}</figcaption>\n<svg viewBox=\"0 0 {1} {2}\" role=\"img\" "
      "aria-label=\"{0}\">\n{3}</svg>\n"
      "{4}</figure>\n",
      files::escape_markup(title), graph_width, graph_height, svg, legend);
}

std::string_view graph_style() {
  return R"(
.graphs { display: flex; flex-wrap: wrap; gap: 1rem 2rem; }
figure { margin: 0; width: 520px; max-width: 100%; overflow-wrap: anywhere; }
figure svg { display: block; overflow: visible; }
figure span { margin-right: 1em; font-size: 13px; display: inline-block; }
svg text { fill: var(--faint); font-size: 12px; }
svg path { stroke: var(--rule); }
polyline { fill: none; stroke: currentColor; stroke-width: 2; stroke-linejoin: round; }
circle { fill: currentColor; stroke: currentColor; } .hollow { fill: var(--paper); }
.curve0 { color: var(--thread); } .curve1 { color: #e8710a; } .curve2 { color: #2da44e; }
.curve3 { color: var(--nic); } .curve4 { color: var(--bad); } .curve5 { color: #12a4af; }
.curve6 { color: var(--note); } .curve7 { color: var(--faint); }
)";
}

GraphAxis time_axis(std::string title, bool may_be_logarithmic) {
  const auto label = [](double time) { return time == 0 ? "0" : files::format_time(Nanoseconds{time}); };
  return {std::move(title), label, {}, may_be_logarithmic};
}

GraphAxis bandwidth_axis() {
  return {"", [](double gigabits) { return gigabits == 0 ? "0" : files::format_bandwidth(gigabits * 1e9); }};
}

}  // namespace verbcheck::report
