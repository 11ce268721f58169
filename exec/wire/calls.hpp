// What the library asks of the server and waits for: everything but posts and polls. The server first reads
// the journal to its end, so a call comes after all that its caller has done.
#pragma once

#include <variant>

#include "exec/wire/port.hpp"
#include "transport/resources.hpp"
#include "transport/violation.hpp"

namespace verbcheck::exec {

enum class QueueKind : std::uint8_t { send, receive, shared_receive };

// What the pipe of a completion channel, or of a context's asynchronous events, carries.
struct Notice {
  Handle subject{};
  ibv_event_type type{};  // Asynchronous events only.
};

constexpr bool concerns_srq(ibv_event_type type) { return type == IBV_EVENT_SRQ_LIMIT_REACHED; }
// Such a notice has no subject.
constexpr bool concerns_port(ibv_event_type type) {
  return type == IBV_EVENT_PORT_ERR || type == IBV_EVENT_PORT_ACTIVE;
}

// What one context may have at a time. Each CQ takes a mapping, of which Linux gives a process about 65,000.
inline constexpr std::uint32_t max_cqs = 1U << 15;
inline constexpr std::uint32_t max_domains = 1U << 16;
inline constexpr std::uint32_t max_address_handles = 1U << 18;
inline constexpr std::uint32_t max_keys =
    1U << 18;  // Of windows, and of regions where the profile has no limit.

// Only the keys of memory windows have the highest bit.
inline constexpr std::uint32_t window_key_bit = 1U << 31;
inline constexpr std::uint32_t window_tag_bits = 0xff;

// In a process with AddressSanitizer, the state of an address is the byte at `(address >> scale) + offset`.
struct ShadowMap {
  std::uint64_t scale = 0;
  std::uint64_t offset = 0;
};

namespace call {

// Brings the process's files `mem` and `pagemap`. The answer brings the board, the doorbell and the event
// pipe.
struct Open {
  static constexpr std::string_view verb = "ibv_open_device";
  std::uint64_t landmark =
      0;  // A byte that the server may store to, at an address that no other process has.
  std::optional<std::uint32_t> node;
};
struct Close {
  static constexpr std::string_view verb = "ibv_close_device";
};
// Answers with how many NICs the process's node has, and the port of the first.
struct ListDevices {
  static constexpr std::string_view verb = "ibv_get_device_list";
  std::optional<std::uint32_t> node;
};
// Comes before all other calls of a context. Answers with the port.
struct ChooseDevice {
  static constexpr std::string_view verb = "ibv_open_device";
  std::uint32_t nic = 0;
  std::optional<ShadowMap> shadow;
};
// Answers with 1 if it is up.
struct QueryPort {
  static constexpr std::string_view verb = "ibv_query_port";
};
// The library makes these two by itself, and asks only if calls may fail. On EFA it asks for every address
// handle, since the device must know them.
struct AllocateDomain {
  static constexpr std::string_view verb = "ibv_alloc_pd";
};
struct CreateAddressHandle {
  static constexpr std::string_view verb = "ibv_create_ah";
  std::optional<std::uint16_t> efa_port;
};
struct DestroyAddressHandle {
  static constexpr std::string_view verb = "ibv_destroy_ah";
  std::uint16_t efa_port = 0;
};
// Asks for nothing more than any call does.
struct CatchUp {
  static constexpr std::string_view verb = "a post";
};

// Answers with the key. Requests name the region's first byte `iova`.
struct Register {
  static constexpr std::string_view verb = "ibv_reg_mr";
  std::uint64_t address = 0;
  std::uint64_t iova = 0;
  ByteCount size = 0;
  unsigned access = 0;
  std::uint32_t domain = 0;
};
// The region keeps its key and its pages.
struct Reregister {
  static constexpr std::string_view verb = "ibv_rereg_mr";
  std::uint32_t key = 0;
  Register changed;
};
struct Deregister {
  static constexpr std::string_view verb = "ibv_dereg_mr";
  std::uint32_t key = 0;
};

// Answers with a key of the window.
struct AllocateWindow {
  static constexpr std::string_view verb = "ibv_alloc_mw";
  WindowSpec spec;
};
struct FreeWindow {
  static constexpr std::string_view verb = "ibv_dealloc_mw";
  std::uint32_t key = 0;
};

// Addresses, in all regions of the process whose keys are no newer than that.
struct Pages {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint32_t newest_key = 0;
};
// Which of them the process has let go of.
enum class Loss : std::uint8_t {
  all,
  anonymous,  // Those that would not come back from a file or from shared memory.
  absent,     // Anonymous ones that it turns out to lack.
  unmapped,   // Regions that turn out to be unmapped.
};
// The process may be about to let go of them.
struct CopyPages {
  static constexpr std::string_view verb = "a release of memory";
  Pages pages;
};
struct ReleasePages {
  static constexpr std::string_view verb = "a release of memory";
  Pages pages;
  Loss loss{};
};

// The answer brings the pipe.
struct CreateChannel {
  static constexpr std::string_view verb = "ibv_create_comp_channel";
};
struct DestroyChannel {
  static constexpr std::string_view verb = "ibv_destroy_comp_channel";
  Handle channel{};
};

// The answers to these two bring the memory of a CompletionRing.
struct CreateCq {
  static constexpr std::string_view verb = "ibv_create_cq";
  std::uint32_t depth = 0;
  Handle channel{};
};
struct ResizeCq {
  static constexpr std::string_view verb = "ibv_resize_cq";
  Handle cq{};
  std::uint32_t depth = 0;
};
struct ArmCq {
  static constexpr std::string_view verb = "ibv_req_notify_cq";
  Handle cq{};
  bool solicited_only = false;
};
struct DestroyCq {
  static constexpr std::string_view verb = "ibv_destroy_cq";
  Handle cq{};
};

struct CreateSrq {
  static constexpr std::string_view verb = "ibv_create_srq";
  SrqSpec spec;
};
struct ArmSrq {
  static constexpr std::string_view verb = "ibv_modify_srq";
  Handle srq{};
  std::uint32_t limit = 0;
};
// Answers with the limit that is armed.
struct QuerySrq {
  static constexpr std::string_view verb = "ibv_query_srq";
  Handle srq{};
};
struct DestroySrq {
  static constexpr std::string_view verb = "ibv_destroy_srq";
  Handle srq{};
};

struct CreateQp {
  static constexpr std::string_view verb = "ibv_create_qp";
  QpSpec spec;  // Without its queues.
  Handle send_cq{};
  Handle recv_cq{};
  Handle srq{};
};
struct ModifyQp {
  static constexpr std::string_view verb = "ibv_modify_qp";
  Handle qp{};
  ibv_qp_attr attributes{};
  int mask = 0;
};
struct QueryQp {
  static constexpr std::string_view verb = "ibv_query_qp";
  Handle qp{};
};
struct DestroyQp {
  static constexpr std::string_view verb = "ibv_destroy_qp";
  Handle qp{};
};

// Fails as the posts would, unless the queue takes `count` more.
struct AskForRoom {
  static constexpr std::string_view verb = "a post";
  QueueKind kind{};
  Handle queue{};
  std::uint32_t count = 0;
};

}  // namespace call

using Question =
    std::variant<call::Open, call::Close, call::CatchUp, call::AllocateWindow, call::FreeWindow,
                 call::Register, call::Reregister, call::Deregister, call::CopyPages, call::ReleasePages,
                 call::CreateChannel, call::DestroyChannel, call::CreateCq, call::ResizeCq, call::ArmCq,
                 call::DestroyCq, call::CreateSrq, call::ArmSrq, call::QuerySrq, call::DestroySrq,
                 call::CreateQp, call::ModifyQp, call::QueryQp, call::DestroyQp, call::AskForRoom,
                 call::ListDevices, call::ChooseDevice, call::QueryPort, call::AllocateDomain,
                 call::CreateAddressHandle, call::DestroyAddressHandle>;

struct Call {
  Question question;
  Site site = Site::none;
};

struct Answer {
  int error = 0;
  Handle created{};
  std::uint32_t value = 0;
  ibv_qp_attr attributes{};  // QueryQp
  Port port;
};

}  // namespace verbcheck::exec
