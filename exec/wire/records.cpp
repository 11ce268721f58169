#include "exec/wire/records.hpp"

// Each library that a program must load slows down every seed.
#define XXH_INLINE_ALL
// Without memcpy, in which AddressSanitizer would report freed memory before we name the request.
#define XXH_FORCE_MEMORY_ACCESS 1
#include <xxhash.h>

#include <cstring>

namespace verbcheck::exec {
namespace {

Segments segments_of(Payload payload, BufferId memory) {
  Segments segments;
  for (ibv_sge entry{}; payload.size() >= sizeof entry; payload = payload.subspan(sizeof entry)) {
    std::memcpy(&entry, payload.data(), sizeof entry);
    if (entry.length != 0) segments.push_back({{memory, entry.addr}, entry.length, key_of(entry.lkey)});
  }
  return segments;
}

}  // namespace

void SourcePrint::add(std::span<const std::byte> entry) {
  if (!entry.empty()) hash = XXH3_64bits_withSeed(entry.data(), entry.size(), hash);
}

SendRequest request_of(const record::Send& send, Payload payload, BufferId memory, BufferId inline_data) {
  SendRequest request{.opcode = send.opcode,
                      .flags = send.flags,
                      .immediate = send.immediate,
                      .id = send.id,
                      .remote = {.offset = send.remote_address},
                      .remote_key = key_of(send.remote_key),
                      .operand = send.operand,
                      .expected = send.expected};
  if (!send.flags.has(SendFlag::inline_data)) {
    request.local = segments_of(payload, memory);
  } else if (!payload.empty()) {
    request.local.push_back({{inline_data, 0}, payload.size(), Key::invalid});
  }
  return request;
}

ReceiveRequest request_of(const record::Receive& receive, Payload payload, BufferId memory) {
  return {receive.id, segments_of(payload, memory)};
}

std::optional<Malformation> malformation_of(const SendRequest& request, Service service) {
  if (service == Service::ud && request.opcode != Opcode::send)
    return Malformation{Status::loc_qp_op_err, "a UD queue pair can only SEND"};
  if (service == Service::rc && is_atomic(request.opcode) && request.size() != word_size)
    return Malformation{Status::loc_len_err, "an atomic has 8 bytes, not " + std::to_string(request.size())};
  return std::nullopt;
}

}  // namespace verbcheck::exec
