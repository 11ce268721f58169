// yaml-cpp reads some 3 MB a second, too few to refuse a large generated file in time. Such a file is mostly
// long runs of plain entries: one-line scalars, anchors and aliases, in lists and maps. Those are cut out of
// the text that yaml-cpp gets. It still reads the first and last entry of each run, and so decides whether
// the run is what it seems.
#pragma once

#include "verbcheck/files/yaml_data.hpp"

namespace verbcheck::files {

// No file that is written by hand has a run so long.
inline constexpr std::size_t least_run_bytes = 16 << 10;

struct PlainEvent {
  enum class Kind : std::uint8_t { word, quoted, anchor, alias, list, map, end };

  Kind kind{};
  bool in_brackets = false;  // Of a list or a map.
  std::uint32_t offset = 0;
  std::uint32_t size = 0;  // With any quotes or sign.
};

struct PlainRun {
  YamlKind kind{};  // Of the collection that it seems to be part of.
  bool in_brackets = false;
  std::size_t from = 0;  // What is cut out: from the start of the second entry to that of the last.
  std::size_t to = 0;
  std::size_t next_node = 0;  // Where the first node of the last entry is.
  std::vector<PlainEvent> events;
};

// In the order of the text. Each cuts out at least `least_bytes`.
std::vector<PlainRun> find_plain_runs(std::string_view text, std::size_t least_bytes);

// The tree is the same whichever runs of the file it is told of. So is whether there is one.
YamlNode parse_yaml(const TextFile& file, std::vector<PlainRun> runs);

}  // namespace verbcheck::files
