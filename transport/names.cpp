#include "transport/names.hpp"

#include <algorithm>
#include <array>

#include "transport/layout.hpp"

namespace verbcheck {

Spellings spellings(Opcode) {
  static constexpr std::string_view names[] = {"write",        "send", "read",      "fetch_add",
                                               "compare_swap", "bind", "invalidate"};
  return names;
}

Spellings spellings(Status) {
  static constexpr std::string_view names[] = {
      "success",          "loc_len_err",       "loc_qp_op_err",     "loc_eec_op_err",
      "loc_prot_err",     "wr_flush_err",      "mw_bind_err",       "bad_resp_err",
      "loc_access_err",   "rem_inv_req_err",   "rem_access_err",    "rem_op_err",
      "retry_exc_err",    "rnr_retry_exc_err", "loc_rdd_viol_err",  "rem_inv_rd_req_err",
      "rem_abort_err",    "inv_eecn_err",      "inv_eec_state_err", "fatal_err",
      "resp_timeout_err", "general_err"};
  return names;
}

Spellings spellings(AsyncEventKind) {
  static constexpr std::string_view names[] = {"qp_fatal",         "qp_req_err",        "qp_access_err",
                                               "last_wqe_reached", "srq_limit_reached", "port_err",
                                               "port_active"};
  return names;
}

Spellings spellings(MemoryKind) {
  static constexpr std::string_view names[] = {"host", "gpu"};
  return names;
}

Spellings spellings(Right) {
  static constexpr std::string_view names[] = {"local-write", "remote-write", "remote-read", "remote-atomic",
                                               "bind"};
  return names;
}

Spellings spellings(Service) {
  static constexpr std::string_view names[] = {"rc", "uc", "ud"};
  return names;
}

Spellings spellings(Establish) {
  static constexpr std::string_view names[] = {"beforehand", "at-start", "on-first-use"};
  return names;
}

Spellings spellings(ViolationKind) {
  static constexpr std::string_view names[] = {"assertion",        "deadlock",          "send-queue-full",
                                               "recv-queue-full",  "cq-overrun",        "invalid-request",
                                               "completion-error", "buffer-in-use",     "out-of-bounds",
                                               "undefined-field",  "resource-exhausted"};
  return names;
}

Spellings spellings(MemoryOrder) {
  static constexpr std::string_view names[] = {"relaxed", "acquire", "release", "full"};
  return names;
}

// A switch, so that the compiler reports a guarantee without a spelling. `all_of` would skip it.
static constexpr std::string_view spelling_or_nothing(Guarantee guarantee) {
  switch (guarantee) {
    case Guarantee::delivery_order: return "delivery-order";
    case Guarantee::write_order: return "write-order";
    case Guarantee::write_once: return "write-once";
    case Guarantee::line_order: return "line-order";
    case Guarantee::read_order: return "read-order";
    case Guarantee::completion_visibility: return "completion-visibility";
    case Guarantee::block_order: return "block-order";
    case Guarantee::gpu_order: return "gpu-order";
    case Guarantee::send_placement: return "send-placement";
  }
  return {};
}

Spellings spellings(Guarantee) {
  static constexpr auto names = [] {
    std::array<std::string_view, 32> all;  // As many as an EnumSet holds.
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = spelling_or_nothing(id_at<Guarantee>(i));
    return all;
  }();
  return {names.begin(), std::ranges::find(names, std::string_view())};
}

Spellings spellings(Feature) {
  static constexpr std::string_view names[] = {"reads",
                                               "atomics",
                                               "fence",
                                               "unsignaled",
                                               "solicited",
                                               "inline-writes",
                                               "send-immediate",
                                               "uc",
                                               "ud",
                                               "srq",
                                               "out-of-order",
                                               "gpu-memory",
                                               "dma-ordering",
                                               "mapped-windows",
                                               "memory-windows",
                                               "write-combining",
                                               "weak-cpu",
                                               "faults",
                                               "remap"};
  return names;
}

Spellings spellings(CpuModel) {
  static constexpr std::string_view names[] = {"x86", "arm"};
  return names;
}

Spellings spellings(Fault) {
  static constexpr std::string_view names[] = {"dead-peer", "link-down", "lost-datagram", "lost-ack",
                                               "port-flap"};
  return names;
}

}  // namespace verbcheck
