#include "model/device/request.hpp"

#include <stdexcept>

namespace verbcheck::model {

Rules rules_for(Opcode opcode, const QpSpec& spec, const DeviceTraits& device) {
  const Guarantees given = device.guarantees;
  Rules rules;
  if (given.has(Guarantee::delivery_order)) {
    rules = {Rule::requester_order, Rule::delivery_order, Rule::responder_order, Rule::result_order};
    rules.set(Rule::write_order, given.has(Guarantee::write_order));
  }
  rules.set(Rule::write_once, given.has(Guarantee::write_once));
  rules.set(Rule::line_order, given.has(Guarantee::line_order));
  rules.set(Rule::block_order, given.has(Guarantee::block_order));
  rules.set(Rule::read_order, given.has(Guarantee::read_order));
  if (spec.service == Service::rc && !(is_message(opcode) && device.habits.completes_unacknowledged)) {
    rules.add(Rule::acknowledged);
    rules.set(Rule::completion_visibility, given.has(Guarantee::completion_visibility));
  }
  if (spec.service == Service::uc) rules.add(Rule::one_at_a_time);
  if (spec.service == Service::ud) rules -= {Rule::delivery_order, Rule::responder_order, Rule::write_order};
  if (spec.out_of_order) {
    rules -= {Rule::line_order, Rule::block_order, Rule::result_order};
    if (is_message(opcode)) rules -= {Rule::delivery_order, Rule::write_order};
  }
  return rules;
}

Stages stages_for(const SendRequest& work, ByteCount size) {
  Stages stages{Stage::deliver, Stage::complete};
  if (is_message(work.opcode)) {
    stages.add(Stage::place);
    stages.set(Stage::fetch, size != 0 && !work.is_inline());
    stages.set(Stage::notify, work.takes_receive());
  } else if (is_local(work.opcode)) {
    stages.add(Stage::rekey);
  } else if (work.opcode == Opcode::read) {
    stages |= {Stage::sample, Stage::result};
  } else {
    stages |= {Stage::atomic_read, Stage::atomic_store, Stage::result};
  }
  stages.set(Stage::fence, work.flags.has(SendFlag::fence));
  return stages;
}

std::optional<std::uint64_t> atomic_update(const Request& atomic) {
  const SendRequest& work = atomic.work;
  const std::uint64_t old = atomic.payload.load(0, word_size);
  if (work.opcode == Opcode::fetch_add) return old + work.operand;
  return old == work.expected ? std::optional{work.operand} : std::nullopt;
}

Rights rights_for(Opcode opcode) {
  if (opcode == Opcode::write) return {Right::remote_write};
  return {opcode == Opcode::read ? Right::remote_read : Right::remote_atomic};
}

Completion send_completion(QpId requester, const Request& request) {
  return {.id = request.work.id,
          .size = is_message(request.work.opcode) || request.has_failed() ? 0 : request.size,
          .qp = requester,
          .status = request.status,
          .opcode = request.work.opcode};
}

Completion receive_completion(QpId requester, const Request& request, Service service) {
  Completion completion{.id = request.receive_id,
                        .qp = request.responder,
                        .status = request.receive_status,
                        .is_receive = true};
  if (completion.status != Status::success) return completion;
  const bool is_datagram = service == Service::ud;
  completion.size = request.size + (is_datagram ? datagram_header_size : 0);
  completion.source = is_datagram ? requester : QpId{};
  completion.opcode = request.work.opcode;
  completion.has_immediate = request.work.flags.has(SendFlag::immediate);
  completion.immediate = completion.has_immediate ? request.work.immediate : 0;
  if (request.work.flags.has(SendFlag::invalidate)) completion.invalidated = request.work.remote_key;
  return completion;
}

void Request::describe(Fingerprint& print) const {
  // With one word for all of these, a set that has grown too large would make two states look like one.
  if ((pending.bits() | rules.bits() | work.flags.bits()) >> 16 != 0)
    throw std::logic_error("a request's fingerprint has room for 16 stages, 16 rules and 16 flags");
  print.add(pending.bits() | std::uint64_t{rules.bits()} << 16 | std::uint64_t{work.flags.bits()} << 32 |
                index_of(work.opcode) << 48 | index_of(status) << 52 | index_of(receive_status) << 58,
            responder, size);
  if (pending.has(Stage::complete)) print.add(work.id);
  if (pending.has(Stage::notify)) print.add(work.immediate, receive_id);
  if (pending.has(Stage::rekey) || work.flags.has(SendFlag::invalidate))
    print.add(work.rights.bits(), work.remote_key);
  if (pending.has(Stage::atomic_store)) print.add(work.operand, work.expected);
  if (pending.meets({Stage::deliver, Stage::result}) && work.opcode != Opcode::send)
    print.add(work.remote.buffer, work.remote.offset, work.remote_key);
  if (pending.meets({Stage::fetch, Stage::result, Stage::complete})) {
    print.add(work.local.size());
    for (const Segment& segment : work.local)
      print.add(segment.at.buffer, segment.at.offset, segment.size, segment.key);
  }
  repeatable.describe(print);
  if (repeatable.empty() && (pending - Stages{Stage::complete, Stage::notify}).empty()) return;

  payload.describe(print);
  unread.describe(print);
  unstored.describe(print);
  print.add(targets.size());
  for (const auto& [extent, key] : targets) print.add(key, extent.span.begin, extent.span.end);
}

}  // namespace verbcheck::model
