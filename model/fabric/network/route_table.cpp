#include "model/fabric/network/route_table.hpp"

#include <boost/interprocess/file_mapping.hpp>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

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

RouteTable::File::File() : stream_(std::tmpfile(), std::fclose) { require_of_file(stream_ != nullptr); }

void RouteTable::File::append(std::span<const std::byte> bytes) {
  require_of_file(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, stream_.get()) == 1);
}

void RouteTable::File::flush() { require_of_file(std::fflush(stream_.get()) == 0); }

void RouteTable::File::map() try {
  using namespace boost::interprocess;
  const std::string path = fmt::format("/proc/self/fd/{}", fileno(stream_.get()));
  const bool is_empty = lseek(fileno(stream_.get()), 0, SEEK_END) == 0;  // That cannot be mapped.
  if (!is_empty) region_ = mapped_region(file_mapping(path.c_str(), read_only), read_only);
  stream_.reset();
} catch (const boost::interprocess::interprocess_exception& error) {
  errno = error.get_native_error();
  require_of_file(false);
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
