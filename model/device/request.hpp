// A request on its way, and the order in which its stages may come.
#pragma once

#include "model/device/memory.hpp"
#include "model/device/span_set.hpp"
#include "transport/device_traits.hpp"
#include "transport/violation.hpp"

namespace verbcheck::model {

enum class Stage : std::uint8_t {
  fetch,
  deliver,
  place,
  notify,
  sample,
  atomic_read,
  atomic_store,
  result,
  complete,
  refetch,
  // These have no event. They are pending only to hold other stages back.
  fence,    // Until earlier results are stored.
  failure,  // From a request's failure to its completion.
  rekey,    // Until a bind or an invalidation is carried out, which is its `deliver`.
};
using Stages = EnumSet<Stage>;

constexpr bool is_stage(EventKind kind) { return kind <= EventKind::refetch; }
constexpr Stage stage_of(EventKind kind) { return static_cast<Stage>(kind); }
constexpr EventKind event_of(Stage stage) { return static_cast<EventKind>(stage); }
static_assert(stage_of(EventKind::refetch) == Stage::refetch);

// Once a request is delivered, these happen whatever becomes of the requester.
inline constexpr Stages responder_stages{Stage::place, Stage::notify, Stage::atomic_read,
                                         Stage::atomic_store};

// What holds for one request: the device's guarantees, less what its service, queue pair and regions give up.
enum class Rule : std::uint8_t {
  requester_order,  // Fetches, fences and completions follow the order of posting.
  delivery_order,
  responder_order,  // Notifications, READs and atomics wait for earlier stores.
  result_order,
  write_order,
  write_once,
  line_order,
  block_order,
  read_order,
  completion_visibility,
  acknowledged,   // The completion waits for delivery.
  one_at_a_time,  // UC: a message that is cut short gives its receive to the next.
  deferrable,     // From delivery on: a small SEND that need not be stored before the poll.
};
using Rules = EnumSet<Rule>;
inline constexpr Rules placement_rules{Rule::write_order, Rule::line_order, Rule::block_order};
inline constexpr ByteCount block_size = 128;  // Of Rule::block_order.

Rules rules_for(Opcode opcode, const QpSpec& spec, const DeviceTraits& device);
Stages stages_for(const SendRequest& work, ByteCount size);

// What must be over before a stage can have an event: stages of the same request, and of all earlier ones.
struct Needs {
  Stages own;
  Stages earlier;
};

[[gnu::always_inline]] constexpr Needs needs(Stage stage, Rules rules, EnumSet<SendFlag> flags) {
  using enum Stage;
  const auto with = [rules](Rule rule, Stages stages) { return rules.has(rule) ? stages : Stages{}; };
  const Stages not_halted = with(Rule::requester_order, {fence, failure, rekey});

  switch (stage) {
    case fetch: return {{fence}, not_halted | with(Rule::requester_order, {fetch})};
    case deliver:
      return {{fence, fetch},
              not_halted | with(Rule::delivery_order, {deliver}) | with(Rule::one_at_a_time, {notify})};
    case place:
      return {{deliver},
              with(Rule::responder_order, {atomic_store}) | with(Rule::write_order, {place}) |
                  (flags.has(SendFlag::after_earlier) ? Stages{place, result} : Stages{})};
    case notify: return {{deliver, place}, with(Rule::responder_order, {place, notify, atomic_store})};
    case sample:
      return {{deliver},
              with(Rule::responder_order, Stages{place, atomic_store} | with(Rule::read_order, {sample}))};
    case atomic_read:
      return {{deliver}, with(Rule::responder_order, {atomic_store}) | with(Rule::write_order, {place})};
    case atomic_store: return {{atomic_read}, {}};
    case result:
      return {Stages{deliver, atomic_read} | with(Rule::completion_visibility, {atomic_store}),
              with(Rule::result_order, {result})};
    case complete:
      return {Stages{fence, fetch, refetch, result} | with(Rule::acknowledged, {deliver}) |
                  with(Rule::completion_visibility, {place}),
              with(Rule::requester_order, {complete})};
    case refetch: return {};
    case fence: return {{}, {result}};
    case failure: return {{complete}, {}};
    case rekey: return {{deliver}, {}};
  }
  return {};
}

// Part of the responder's memory, granted at delivery.
struct Target {
  Extent extent;
  Key key{};
};

// Some of a responder's deferred stores, by their numbers in QueuePair::deferred.
struct DeferredRange {
  std::uint64_t first = 0;
  std::uint32_t count = 0;
};

struct Request {
  SendRequest work;  // With the keys that were current at the post.
  Site site = Site::none;
  ByteCount size = 0;
  QpId responder{};
  Rules rules;

  Stages pending;
  Stages earlier;  // Pending in some earlier request of the queue.
  Status status = Status::success;

  // In offsets of the message.
  Bytes payload;
  SpanSet unread;      // Yet to be fetched or sampled.
  SpanSet unstored;    // Yet to be placed, or stored as the result.
  SpanSet repeatable;  // Placed once, where it may be placed again.

  // From delivery on.
  InlineList<Target, 1> targets;
  std::uint64_t receive_id = 0;
  Site receive_site = Site::none;
  Status receive_status = Status::success;
  DeferredRange deferred;  // From `defer` to `notify`.

  bool is_delivered() const { return !pending.has(Stage::deliver); }
  bool has_failed() const { return status != Status::success; }
  [[gnu::always_inline]] bool is_due(Stage stage) const {
    if (!pending.has(stage)) return false;
    const Needs needed = needs(stage, rules, work.flags);
    return !pending.meets(needed.own) && !earlier.meets(needed.earlier);
  }
  void describe(Fingerprint& print) const;
};

// What the responder's region must allow.
Rights rights_for(Opcode opcode);

// The entries that the request makes, as it stands.
Completion send_completion(QpId requester, const Request& request);
Completion receive_completion(QpId requester, const Request& request, Service service);

// What an atomic that has read its word stores there, if anything.
std::optional<std::uint64_t> atomic_update(const Request& atomic);

// Calls `visit(item, offset in the item, span of the message)` for each item of a gather or scatter list that
// holds part of `bytes`, and stops when that returns false. Returns whether it went through.
template <class List, class SizeOf, class Visit>
bool for_each_part(const List& list, SizeOf size_of, Span bytes, Visit visit) {
  ByteCount start = 0;
  for (const auto& item : list) {
    const Span part = Span{start, start + size_of(item)} & bytes;
    if (!part.empty() && !visit(item, part.begin - start, part)) return false;
    start += size_of(item);
  }
  return true;
}

template <class Visit>
bool for_each_local(const Segments& segments, Span bytes, Visit visit) {
  return for_each_part(
      segments, [](const Segment& segment) { return segment.size; }, bytes, visit);
}

// Calls `visit(target, the extent of it, span of the message)`.
template <class Visit>
void for_each_target(const Request& request, Span bytes, Visit visit) {
  const auto size_of = [](const Target& target) { return target.extent.span.size(); };
  for_each_part(request.targets, size_of, bytes, [&](const Target& target, ByteCount offset, Span part) {
    const ByteCount begin = target.extent.span.begin + offset;
    visit(target, Extent{target.extent.pages, {begin, begin + part.size()}}, part);
    return true;
  });
}

}  // namespace verbcheck::model
