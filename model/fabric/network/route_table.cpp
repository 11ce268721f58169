#include "model/fabric/network/route_table.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "transport/violation.hpp"

namespace verbcheck::model::fabric {
namespace {

struct StoredLink {
  double capacity;
  double latency;
  std::size_t name_start;
  std::size_t name_size;
  bool shared;
};

void require_of_file(bool has_worked) {
  if (has_worked) return;
  throw EnvironmentError(
      fmt::format("cannot keep the routes of the platform file in /tmp: {}", std::strerror(errno)));
}

}  // namespace

RouteTable::File::File() : stream_(std::tmpfile()) { require_of_file(stream_ != nullptr); }

RouteTable::File::~File() {
  if (stream_ != nullptr) std::fclose(stream_);
  if (mapped_ != nullptr) munmap(mapped_, size_);
}

void RouteTable::File::append(std::span<const std::byte> bytes) {
  require_of_file(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, stream_) == 1);
}

void RouteTable::File::flush() { require_of_file(std::fflush(stream_) == 0); }

void RouteTable::File::map() {
  struct stat status {};
  require_of_file(fstat(fileno(stream_), &status) == 0);
  size_ = status.st_size;
  void* mapped = size_ == 0 ? nullptr : mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, fileno(stream_), 0);
  require_of_file(mapped != MAP_FAILED);
  mapped_ = mapped;
  std::fclose(std::exchange(stream_, nullptr));
}

void RouteTable::write(Platform& platform) {
  std::size_t hop_count = 0;
  std::size_t link_count = 0;
  const auto add_bound = [&] { bounds_.append(std::as_bytes(std::span(&hop_count, 1))); };
  for (std::size_t from = 0; from < port_count_; ++from) {
    for (std::size_t to = 0; to < port_count_; ++to) {
      add_bound();
      if (from == to) continue;
      const Way way = platform.route(from, to);
      if (way.empty())
        throw std::runtime_error(fmt::format("no link joins the hosts of NICs {} and {}", from, to));
      hops_.append(std::as_bytes(std::span(way)));
      hop_count += way.size();
      link_count = std::max(link_count, index_of(std::ranges::max(way)) + 1);
    }
  }
  for (std::size_t index = 0, name_start = 0; index < link_count; ++index) {
    const LinkFacts facts = platform.facts(id_at<NetworkLinkId>(index));
    const StoredLink link{facts.capacity, facts.latency, name_start, facts.name.size(), facts.shared};
    links_.append(std::as_bytes(std::span(&link, 1)));
    names_.append(std::as_bytes(std::span(facts.name)));
    name_start += facts.name.size();
  }
  for (File* file : {&hops_, &links_, &names_}) file->flush();
  add_bound();  // The last entry also tells `open` that all is there.
  bounds_.flush();
}

bool RouteTable::open() {
  for (File* file : {&hops_, &bounds_, &links_, &names_}) file->map();
  return bounds_.as<std::size_t>().size() == port_count_ * port_count_ + 1;
}

Way RouteTable::route(std::size_t from_port, std::size_t to_port) const {
  const auto bounds = bounds_.as<std::size_t>().subspan(from_port * port_count_ + to_port, 2);
  const auto hops = hops_.as<NetworkLinkId>().subspan(bounds[0], bounds[1] - bounds[0]);
  return {hops.begin(), hops.end()};
}

LinkFacts RouteTable::facts(NetworkLinkId id) const {
  const StoredLink& link = links_.as<StoredLink>()[index_of(id)];
  return {std::string(names_.as<char>().data() + link.name_start, link.name_size), link.capacity,
          link.latency, link.shared};
}

}  // namespace verbcheck::model::fabric
