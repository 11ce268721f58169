// Work requests, and what comes back from them.
#pragma once

#include "enum_set.hpp"
#include "ids.hpp"
#include "inline_list.hpp"
#include "names.hpp"
#include "resources.hpp"

namespace verbcheck {

enum class Opcode : std::uint8_t { write, send, read, fetch_add, compare_swap, bind, invalidate };
Spellings spellings(Opcode);

constexpr bool is_message(Opcode opcode) { return opcode == Opcode::write || opcode == Opcode::send; }
constexpr bool is_atomic(Opcode opcode) {
  return opcode == Opcode::fetch_add || opcode == Opcode::compare_swap;
}
// It changes a memory window of its own node, and sends nothing.
constexpr bool is_local(Opcode opcode) { return opcode >= Opcode::bind; }

struct Segment {
  Address at;
  ByteCount size = 0;
  Key key = Key::current;

  bool operator==(const Segment&) const = default;
};
using Segments = InlineList<Segment, 1>;

inline ByteCount total_size(const Segments& segments) {
  ByteCount size = 0;
  for (const Segment& segment : segments) size += segment.size;
  return size;
}

enum class SendFlag : std::uint8_t {
  signaled,
  fence,
  inline_data,
  immediate,
  solicited,
  last_line_last,  // SCIF_RMA_ORDERED: the final line is stored after the others.
  after_earlier,   // scif_fence_signal: stored only once all earlier requests of the queue have been.
  invalidate,      // On a SEND: the responder invalidates `remote_key`.
};

struct SendRequest {
  Opcode opcode = Opcode::write;
  EnumSet<SendFlag> flags{SendFlag::signaled};
  std::uint32_t immediate = 0;
  Rights rights;  // What a bind gives its window.
  std::uint64_t id = 0;
  Segments local;  // For a bind, the range that the window opens, if any.
  // Where `value_size` is not 0, that many low bytes of `value` are the message, inline, and `local` is
  // empty.
  std::uint64_t value = 0;
  std::uint8_t value_size = 0;
  Address remote;
  Key remote_key = Key::current;  // Also the key that is bound, from op::NextWindowKey, or invalidated.
  std::uint64_t operand = 0;      // What fetch_add adds, and what compare_swap stores.
  std::uint64_t expected = 0;     // compare_swap only.
  QpId destination{};             // UD only.

  ByteCount size() const { return is_local(opcode) ? 0 : value_size + total_size(local); }
  bool is_inline() const { return value_size != 0 || flags.has(SendFlag::inline_data); }
  bool takes_receive() const { return opcode == Opcode::send || flags.has(SendFlag::immediate); }
  bool operator==(const SendRequest&) const = default;
};

struct ReceiveRequest {
  std::uint64_t id = 0;
  Segments local;

  bool operator==(const ReceiveRequest&) const = default;
};

// A UD receive keeps its first bytes for the routing header.
inline constexpr ByteCount datagram_header_size = 40;

// Numbered as enum ibv_wc_status.
enum class Status : std::uint8_t {
  success,
  loc_len_err,
  loc_qp_op_err,
  loc_eec_op_err,
  loc_prot_err,
  wr_flush_err,
  mw_bind_err,
  bad_resp_err,
  loc_access_err,
  rem_inv_req_err,
  rem_access_err,
  rem_op_err,
  retry_exc_err,
  rnr_retry_exc_err,
  loc_rdd_viol_err,
  rem_inv_rd_req_err,
  rem_abort_err,
  inv_eecn_err,
  inv_eec_state_err,
  fatal_err,
  resp_timeout_err,
  general_err,
};
Spellings spellings(Status);

// Unless `status` is success, only it, `id` and `qp` mean anything.
struct Completion {
  std::uint64_t id = 0;
  ByteCount size = 0;  // Receives (with the header, on UD), READs and atomics; otherwise 0.
  QpId qp{};
  QpId source{};  // UD receives only.
  std::uint32_t immediate = 0;
  Status status = Status::success;
  Opcode opcode = Opcode::write;  // For a receive, what the peer posted.
  bool is_receive = false;
  bool has_immediate = false;
  Key invalidated{};  // By the SEND that a receive has taken; otherwise 0.

  bool operator==(const Completion&) const = default;
};

enum class AsyncEventKind : std::uint8_t {
  qp_fatal,
  qp_req_err,
  qp_access_err,
  last_wqe_reached,
  srq_limit_reached,
  port_err,
  port_active,
};
Spellings spellings(AsyncEventKind);

constexpr bool is_port_event(AsyncEventKind kind) { return kind >= AsyncEventKind::port_err; }

struct AsyncEvent {
  AsyncEventKind kind{};
  // The index of the SRQ for srq_limit_reached, of the node's NIC for a port event, or of the queue pair.
  std::uint32_t subject = 0;

  bool operator==(const AsyncEvent&) const = default;
};

}  // namespace verbcheck
