#include "real/ranks/wire.hpp"

#include <bit>
#include <cstring>

namespace verbcheck::real {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "vbck";
constexpr std::size_t header_size = magic.size() + sizeof(std::uint32_t);

// Each list serves both the reader and the writer.
void fields(auto& io, msg::Challenge& m) { io(m.version, m.nonce); }
void fields(auto& io, msg::Proof& m) { io(m.nonce, m.mac, m.rank, m.size, m.description); }
void fields(auto& io, msg::Welcome& m) { io(m.mac); }
void fields(auto& io, msg::Abort& m) { io(m.reason); }
void fields(auto& io, msg::Ping& m) { io(m.number); }
void fields(auto& io, msg::Pong& m) { io(m.number); }
void fields(auto& io, msg::Buffer& m) { io(m.buffer, m.address); }
void fields(auto& io, msg::Region& m) { io(m.key, m.node, m.buffer, m.current, m.local_keys, m.remote_keys); }
void fields(auto& io, msg::Endpoint& m) {
  io(m.qp, m.exists, m.ready, m.service, m.nic, m.number, m.peer_number, m.lid, m.gid, m.mtu,
     m.incoming_reads, m.scratch_address, m.scratch_key);
}
void fields(auto& io, msg::SignalGiven& m) { io(m.signal); }
void fields(auto& io, msg::SignalWanted& m) { io(m.signal); }
void fields(auto& io, msg::SignalGranted& m) { io(m.signal); }
void fields(auto& io, msg::Arrival& m) { io(m.barrier); }
void fields(auto& io, msg::Exhausted& m) { io(m.qp, m.receives_taken); }
void fields(auto& io, msg::ThreadReport& m) {
  io(m.thread, m.ended, m.site, m.values, m.time, m.requests, m.tallies);
}
void fields(auto& io, msg::Report& m) {
  io(m.threads, m.findings, m.cut_off, m.in_flight, m.warnings, m.reusable);
}
void fields(auto& io, msg::MemoryQuery& m) { io(m.at.buffer, m.at.offset, m.size, m.compare, m.byte); }
void fields(auto& io, msg::MemoryAnswer& m) { io(m.value, m.out_of_bounds); }
void fields(auto& io, msg::Verdict& m) { io(m.finding, m.cut_off, m.reusable, m.time); }
void fields(auto& io, Finding& m) { io(m.kind, m.message, m.site, m.weight); }
void fields(auto& io, Remark& m) { io(m.site, m.message); }
void fields(auto& io, MeasureTally& m) {
  io(m.passes, m.bytes, m.messages, m.time, m.first, m.last, m.latency_sum, m.latency_min, m.latency_max,
     m.latencies, m.stride);
}

template <class T>
concept Plain = std::is_integral_v<T> || std::is_enum_v<T> || std::is_same_v<T, Nanoseconds> ||
    std::is_same_v<T, Digest> || std::is_same_v<T, Gid>;

template <class T>
concept List = requires(T list) {
  list.push_back({});
};

class Writer {
 public:
  void operator()(auto&... values) { (put(values), ...); }

  std::string bytes;

 private:
  template <class T>
  void put(std::optional<T>& value) {
    bool present = value.has_value();
    put(present);
    if (present) put(*value);
  }

  template <class T>
  void put(T& value) {
    if constexpr (Plain<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (List<T>) {
      auto count = static_cast<std::uint32_t>(value.size());
      put(count);
      for (auto& item : value) put(item);
    } else if constexpr (!std::is_empty_v<T>) {
      fields(*this, value);
    }
  }
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  void operator()(auto&... values) { (take(values), ...); }
  bool took_all() const { return sound_ && rest_.empty(); }

  template <std::size_t... Index>
  void take_message(std::uint8_t kind, Message& message, std::index_sequence<Index...>) {
    sound_ = sound_ && kind < sizeof...(Index);
    ((kind == Index ? take(message.emplace<Index>()) : void()), ...);
  }

 private:
  void take_bytes(void* into, std::size_t size) {
    sound_ = sound_ && size <= rest_.size();
    if (!sound_) return;
    std::memcpy(into, rest_.data(), size);
    rest_.remove_prefix(size);
  }

  void take(bool& value) {
    std::uint8_t byte = 0;
    take(byte);
    sound_ = sound_ && byte <= 1;
    value = byte == 1;
  }

  template <class T>
  void take(std::optional<T>& value) {
    bool present = false;
    take(present);
    if (present) take(value.emplace());
  }

  template <class T>
  void take(T& value) {
    if constexpr (Plain<T>) {
      take_bytes(&value, sizeof value);
      if constexpr (requires { spellings(value); })
        sound_ = sound_ && index_of(value) < spellings(value).size();
    } else if constexpr (List<T>) {
      std::uint32_t count = 0;
      for (take(count); sound_ && count > 0; --count) {
        value.push_back({});
        take(value.back());
      }
    } else if constexpr (!std::is_empty_v<T>) {
      fields(*this, value);
    }
  }

  std::string_view rest_;
  bool sound_ = true;
};

}  // namespace

Parsed parse_frame(std::string_view bytes, std::size_t limit) {
  if (!magic.starts_with(bytes.substr(0, magic.size()))) return {Parsed::junk};
  if (bytes.size() < header_size) return {};
  std::uint32_t size = 0;
  std::memcpy(&size, bytes.data() + magic.size(), sizeof size);
  if (size > limit) return {Parsed::junk};
  if (bytes.size() - header_size < size) return {};

  Parsed parsed{Parsed::complete, header_size + size};
  Reader reader(bytes.substr(header_size, size));
  std::uint8_t kind = 0;
  reader(parsed.envelope.from, parsed.envelope.to, kind);
  reader.take_message(kind, parsed.envelope.message,
                      std::make_index_sequence<std::variant_size_v<Message>>());
  if (!reader.took_all()) return {Parsed::junk};
  return parsed;
}

std::string encode_frame(Envelope envelope) {
  Writer writer{std::string(magic)};
  std::uint32_t size = 0;
  auto kind = static_cast<std::uint8_t>(envelope.message.index());
  writer(size, envelope.from, envelope.to, kind);
  std::visit(writer, envelope.message);
  size = static_cast<std::uint32_t>(writer.bytes.size() - header_size);
  std::memcpy(writer.bytes.data() + magic.size(), &size, sizeof size);
  return std::move(writer.bytes);
}

}  // namespace verbcheck::real
