// The output of a benchmark, a table, or a result of our own. The first line is the file's name, which
// counts.
#include "analysis/reader.hpp"
#include "fuzz/own_files.hpp"
#include "support/scratch.hpp"

namespace verbcheck::fuzz {
namespace {

bool run_measurements(std::string_view bytes) {
  const std::size_t end = std::min(bytes.size(), bytes.find('\n'));
  const std::string name = "runs/" + std::string(bytes.substr(0, end));
  bytes.remove_prefix(std::min(bytes.size(), end + 1));
  const auto found =
      unless_refused([&] { return analysis::read_measurements(files::decode_text(name, bytes)); });
  if (!found) return false;
  require(!found->sweeps.empty() || !found->devices.empty(), "what is read holds a sweep or a device");
  for (const analysis::Sweep& sweep : found->sweeps) {
    require(!sweep.rows.empty() && !analysis::digest_of(sweep).empty(), "a sweep has rows");
    for (const analysis::Row& row : sweep.rows)
      require(analysis::is_plausible(row.value), "a value is in range");
  }
  return true;
}

Inputs measurements_seeds() {
  std::vector<std::string> paths = paths_in("tests/analysis/samples");
  paths.emplace_back("tests/cli/samples/run-1.json");
  paths.emplace_back("tests/cli/samples/check-1.json");
  Inputs seeds;
  for (const std::string& path : paths) seeds.push_back(path + '\n' + tests::content_of(path));
  return seeds;
}

}  // namespace

const Target measurements_target{"measurements", run_measurements, measurements_seeds};

}  // namespace verbcheck::fuzz
