// Curves over two axes, as a figure for a page. All text is plain.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace verbcheck::report {

struct GraphAxis {
  std::string title;
  std::function<std::string(double)> label;
  std::vector<double> ticks;  // With none, round numbers are chosen. Those that do not fit are left out.
  bool may_be_logarithmic = false;  // The axis is then logarithmic if its values are far apart.
};

struct GraphPoint {
  double x = 0;
  double y = 0;
  std::string note;  // If not empty, the point gets a dot with this tooltip.
  bool is_hollow = false;
};

struct Curve {
  std::string name;  // For the legend, which is left out if there is one curve.
  std::vector<GraphPoint> points;
  bool is_joined = true;
};

inline constexpr std::size_t most_curves = 8;  // The number of distinct colours.

// The page needs graph_style(), and figures in a `<div class="graphs">` stand side by side.
std::string graph_element(const std::string& title, const GraphAxis& x, const GraphAxis& y,
                          const std::vector<Curve>& curves);
std::string_view graph_style();

// Axes for values in nanoseconds, and in Gb/s.
GraphAxis time_axis(std::string title, bool may_be_logarithmic);
GraphAxis bandwidth_axis();

}  // namespace verbcheck::report
