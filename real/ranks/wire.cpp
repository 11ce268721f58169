#include "real/ranks/wire.hpp"

#include <arpa/inet.h>

#include <bit>
#include <cstring>

#include "files/json.hpp"

// As its bits, so that a time arrives exactly and no message has a fraction.
template <>
struct nlohmann::adl_serializer<verbcheck::Nanoseconds> {
  static void to_json(json& to, verbcheck::Nanoseconds time) { to = std::bit_cast<std::uint64_t>(time); }
  static void from_json(const json& from, verbcheck::Nanoseconds& time) {
    time = std::bit_cast<verbcheck::Nanoseconds>(from.get<std::uint64_t>());
  }
};

#define MEMBERS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE

namespace verbcheck {
MEMBERS(Address, buffer, offset)
MEMBERS(Remark, site, message)
MEMBERS(MeasureTally, passes, bytes, messages, time, first, last, latency_sum, latency_min, latency_max,
        latencies, stride)
}  // namespace verbcheck

namespace verbcheck::real {
MEMBERS(Finding, kind, message, site, weight)

void to_json(nlohmann::json& to, const std::optional<Finding>& finding) {
  if (finding) to = *finding;
}
void from_json(const nlohmann::json& from, std::optional<Finding>& finding) {
  if (!from.is_null()) finding = from.get<Finding>();
}

namespace msg {
MEMBERS(Challenge, version, nonce)
MEMBERS(Proof, nonce, mac, rank, size, description)
MEMBERS(Welcome, mac)
MEMBERS(Abort, reason, is_unsupported, site)
MEMBERS(Statements, texts)
MEMBERS(Ping, number)
MEMBERS(Pong, number)
MEMBERS(Buffer, buffer, address)
MEMBERS(Region, key, node, buffer, current, local_keys, remote_keys)
MEMBERS(Endpoint, qp, exists, ready, service, nic, number, peer_number, lid, gid, mtu, incoming_reads,
        scratch_address, scratch_key, network, pkey, changes, cm_listener, cm_ticket)
MEMBERS(SignalGiven, signal)
MEMBERS(SignalWanted, signal)
MEMBERS(SignalGranted, signal)
MEMBERS(Arrival, barrier)
MEMBERS(Exhausted, qp, receives_taken)
MEMBERS(ThreadReport, thread, ended, site, values, time, requests, tallies)
MEMBERS(Report, threads, findings, cut_off, in_flight, warnings, reusable)
MEMBERS(MemoryQuery, at, size, compare, byte)
MEMBERS(MemoryAnswer, value, out_of_bounds)
MEMBERS(Verdict, finding, cut_off, reusable, time)

template <class Empty, class = std::enable_if_t<std::is_empty_v<Empty>>>
void to_json(nlohmann::json&, const Empty&) {}
template <class Empty, class = std::enable_if_t<std::is_empty_v<Empty>>>
void from_json(const nlohmann::json&, Empty&) {}
}  // namespace msg

#undef MEMBERS

namespace {

using nlohmann::json;

constexpr std::string_view magic = "vbck";
constexpr std::size_t header_size = magic.size() + sizeof(std::uint32_t);

template <std::size_t... Kind>
Message message_of(std::size_t kind, const json& body, std::index_sequence<Kind...>) {
  const Message blanks[] = {Message(std::in_place_index<Kind>)...};
  if (kind >= std::size(blanks)) throw std::out_of_range("the kind of a message");
  Message message = blanks[kind];
  std::visit([&](auto& members) { body.get_to(members); }, message);
  return message;
}

// The library would cast a floating-point number to an integer member, which is undefined if it does not fit.
bool refuse_floats(int, json::parse_event_t, const json& value) {
  if (value.is_number_float()) throw std::out_of_range("a number of a message");
  return true;
}

}  // namespace

Parsed parse_frame(std::string_view bytes, std::size_t limit) {
  if (!magic.starts_with(bytes.substr(0, magic.size()))) return {Parsed::junk};
  if (bytes.size() < header_size) return {};
  std::uint32_t size = 0;
  std::memcpy(&size, bytes.data() + magic.size(), sizeof size);
  size = ntohl(size);
  if (size > limit) return {Parsed::junk};
  if (bytes.size() - header_size < size) return {};
  try {
    const json parts = json::parse(bytes.substr(header_size, size), refuse_floats);
    return {Parsed::complete,
            header_size + size,
            {parts.at(0).get<Rank>(), parts.at(1).get<Rank>(),
             message_of(parts.at(2).get<std::size_t>(), parts.at(3),
                        std::make_index_sequence<std::variant_size_v<Message>>())}};
  } catch (const std::exception&) {
    return {Parsed::junk};
  }
}

std::string encode_frame(const Envelope& envelope) {
  json parts{envelope.from, envelope.to, envelope.message.index()};
  std::visit([&](const auto& members) { parts.emplace_back(members); }, envelope.message);
  const std::string text = parts.dump(-1, ' ', false, json::error_handler_t::replace);
  const std::uint32_t size = htonl(static_cast<std::uint32_t>(text.size()));
  return std::string(magic).append(reinterpret_cast<const char*>(&size), sizeof size) + text;
}

}  // namespace verbcheck::real
