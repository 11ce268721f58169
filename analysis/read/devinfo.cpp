#include "analysis/read/devinfo.hpp"

#include <algorithm>

#include "analysis/read/prefixes.hpp"
#include "analysis/read/words.hpp"
#include "files/quantity.hpp"

namespace verbcheck::analysis {
namespace {

// InfiniBand up to QDR sends 10 bits for 8, and FDR 66 for 64. The faster ones, and Ethernet, are named by
// their data rate. The code in brackets tells QDR (4) from FDR10 (8).
double data_rate(double lane_gigabits, std::string_view code, std::optional<LinkLayer> layer) {
  if (layer == LinkLayer::ethernet) return lane_gigabits;
  if (code == "16") return 14.0625 * 64 / 66;
  return lane_gigabits * (code == "1" || code == "2" || code == "4" ? 0.8 : 1);
}

class DeviceReader {
 public:
  DeviceReader(std::string source, std::string_view name) : device_{std::move(source), std::string(name)} {}

  void read(std::string_view key, const Words& value, const files::Place& place) {
    const auto count = [&] { return static_cast<std::uint64_t>(files::parse_integer(value.front(), place)); };
    if (key == "max_qp_wr") device_.max_queue_depth = count();
    if (key == "max_cqe") device_.max_cq_depth = count();
    if (key == "max_sge") device_.max_gather = count();
    if (key == "max_mr") device_.max_regions = count();
    if (key == "max_qp_rd_atom" || key == "max_qp_init_rd_atom") {
      device_.max_reads = std::min(count(), device_.max_reads.value_or(count()));
    }
    if (key == "atomic_cap") device_.atomics = value.front() != "ATOMIC_NONE";
    if (key == "port") close_port();
    if (key == "state") port_.active = value.front() == "PORT_ACTIVE";
    if (key == "active_mtu") port_.mtu = count_in(value.front(), 1024);
    if (key == "max_msg_sz") port_.max_message = count();
    if (key == "link_layer") port_.link_layer = named<LinkLayer>(key_of(value.front()));
    if (key == "active_width") lanes_ = number_in(value.front().substr(0, value.front().size() - 1));
    if (key == "active_speed" && lanes_) {
      const auto speed = number_in(value.front());
      if (speed && speed->value > 0 && lanes_->value > 0) {
        port_.link_gigabits = lanes_->value * data_rate(speed->value, value.back(), port_.link_layer);
      }
    }
  }

  DeviceInfo finish() {
    close_port();
    return device_;
  }

 private:
  void close_port() {
    if (!device_.port.mtu || (port_.active && !device_.port.active)) device_.port = port_;
    port_ = {};
    lanes_.reset();
  }

  DeviceInfo device_;
  DeviceInfo::Port port_;
  std::optional<Number> lanes_;
};

}  // namespace

std::vector<DeviceInfo> read_devinfo(const files::TextFile& file) {
  std::vector<DeviceReader> readers;
  files::Place place{file.name};
  if (!contains(file.text, "hca_id") && !contains(file.text, "max_qp_wr")) return {};
  const LogPrefixes prefixes(file.text);
  for (std::string_view rest = file.text; !rest.empty();) {
    const std::string line = prefixes.strip(take_log_line(rest, place.line).substr(0, longest_line)).text;
    const std::size_t colon = line.find(':');
    if (colon == line.npos) continue;
    const std::string_view key = std::string_view(line).substr(0, colon);
    const Words value = split(std::string_view(line).substr(colon + 1), " \t()");
    if (value.empty()) continue;
    if (key == "hca_id") readers.emplace_back(file.name, value.front());
    if (key == "max_qp_wr" && readers.empty()) readers.emplace_back(file.name, "unnamed");
    if (!readers.empty()) readers.back().read(key, value, place);
  }
  std::vector<DeviceInfo> devices;
  devices.reserve(readers.size());
  for (DeviceReader& reader : readers) devices.push_back(reader.finish());
  return devices;
}

}  // namespace verbcheck::analysis
