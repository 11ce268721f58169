#include "harness/interpreter/decoder.hpp"

#include <fmt/core.h>

#include <bit>

#include "files/input_error.hpp"
#include "harness/interpreter/arithmetic.hpp"
#include "harness/interpreter/symbolic_time.hpp"

namespace verbcheck::harness {
namespace {

// 0 must not become Key::current: a key that has not arrived yet would then work.
Key key_from(std::int64_t value) {
  return value > 0 && value < static_cast<std::int64_t>(Key::invalid) ? id_at<Key>(value) : Key::invalid;
}

// The device refuses a value that is no window.
WindowId window_from(std::int64_t value) {
  return from_handle<WindowId>(value, unlimited).value_or(id_at<WindowId>(unlimited));
}

// Reuses the operation if it is of this kind already, which saves allocating its lists.
template <class Kind>
Kind& reused(Operation& operation) {
  Kind* last = std::get_if<Kind>(&operation);
  return last != nullptr ? *last : operation.emplace<Kind>();
}

std::optional<std::uint64_t> if_given(std::int64_t value) {
  if (value == not_given) return std::nullopt;
  return value;
}

std::string show(std::int64_t value, Type type, const Layout& layout) {
  const auto spelled = [value](Spellings names) {
    return static_cast<std::size_t>(value) < names.size() ? std::string(names[value]) : std::to_string(value);
  };
  if (type == Type::status) return spelled(spellings(Status{}));
  if (type == Type::opcode) return spelled(spellings(Opcode{}));
  if (type == Type::event_kind) return spelled(spellings(AsyncEventKind{}));
  if (type == Type::qp && from_handle<QpId>(value, layout.qps.size())) return layout.qps[value - 1].name;
  // Beyond this, values are patterns of bytes more often than counts.
  const bool is_small = value >= INT32_MIN && value <= UINT32_MAX;
  return is_small ? std::to_string(value) : fmt::format("{:#x}", static_cast<std::uint64_t>(value));
}

}  // namespace

std::string out_of_range(std::string_view what, std::int64_t value, std::int64_t least, std::int64_t most) {
  return fmt::format("{} is {}, but must be at {} {}", what, value, value < least ? "least" : "most",
                     value < least ? least : most);
}

// ---- Operands

[[gnu::noinline]] void Decoder::bad_input(const std::string& cause) const {
  const SourceLocation& at = image_.sites[index_of(instruction_.site)];
  throw files::InputError({at.file, at.line, at.column}, cause + ", in the step '" + at.text + "'");
}

std::optional<BufferId> Decoder::buffer_of(std::int64_t address, std::int64_t base) const {
  return nearest_buffer(base != 0 ? base : address, directory().buffers.size());
}

inline Address Decoder::own_address(std::int64_t address, std::int64_t base, bool windows_too) const {
  const auto buffer = buffer_of(address, base);
  if (!buffer) refuse_address(address, buffer);
  const BufferFacts& facts = directory().buffers[index_of(*buffer)];
  if (role_.node && !(windows_too ? facts.is_mapped_on(*role_.node) : facts.node == *role_.node)) {
    refuse_address(address, buffer);
  }
  return address_in(*buffer, address);
}

[[gnu::noinline]] void Decoder::refuse_address(std::int64_t address, std::optional<BufferId> buffer) const {
  throw Violation(ViolationKind::out_of_bounds,
                  buffer ? fmt::format("the address is in {}, which is not on this thread's node",
                                       directory().full_name(directory().layout.buffers[index_of(*buffer)]))
                         : fmt::format("the address {:#x} is in no buffer", address));
}

Address Decoder::cpu_address(std::size_t first_input, std::int64_t skipped) const {
  Address at = own_address(input(first_input), input(first_input + 1), true);
  at.offset += skipped;
  return at;
}

bool Decoder::combines(Address at) const {
  return role_.node && directory().buffers[index_of(at.buffer)].combines_stores_of(*role_.node);
}

QpId Decoder::any_qp(std::int64_t handle) const {
  if (const auto qp = from_handle<QpId>(handle, directory().qps.size())) return *qp;
  throw Violation(ViolationKind::invalid_request,
                  directory().explain({.about = {handle}}, Miss::no_such_object));
}

inline std::size_t Decoder::own_queue(const std::vector<NodeId>& nodes, const std::vector<ObjectInfo>& queues,
                                      Type type) const {
  const std::size_t index = static_cast<std::size_t>(input(0)) - 1;
  if (index >= nodes.size() || nodes[index] != role_.node) refuse_queue(queues, type);
  return index;
}

[[gnu::noinline]] void Decoder::refuse_queue(const std::vector<ObjectInfo>& queues, Type type) const {
  const auto index = from_handle<std::size_t>(input(0), queues.size());
  const std::string used =
      index ? directory().full_name(queues[*index]) : fmt::format("the value {}", input(0));
  throw Violation(ViolationKind::invalid_request,
                  fmt::format("{} is not {} of this thread's node", used, describe(type)));
}

QpId Decoder::own_qp() const {
  return id_at<QpId>(own_queue(directory().qp_nodes, directory().layout.qps, Type::qp));
}
CqId Decoder::own_cq() const {
  return id_at<CqId>(own_queue(directory().cq_nodes, directory().layout.cqs, Type::cq));
}
SrqId Decoder::own_srq() const {
  return id_at<SrqId>(own_queue(directory().srq_nodes, directory().layout.srqs, Type::srq));
}

// Posts and polls are built in place, since a timed run makes millions of them.
[[gnu::flatten]] void Decoder::decode(Operation& operation) const {
  if (role_.terms != nullptr && decode_time_step(operation)) return;
  try {
    if (instruction_.op == Op::poll) {
      reused<op::Poll>(operation) = {own_cq(), instruction_.mode != 0};
    } else if (instruction_.op == Op::send) {
      decode_send(operation);
    } else {
      decode_rest(operation);
    }
  } catch (const Violation& violation) {
    operation = op::Fail{violation.kind, violation.what()};
  }
}

[[gnu::noinline]] bool Decoder::decode_time_step(Operation& operation) const {
  const TimeStep step(role_, instruction_, inputs());
  if (!step.uses_time()) return false;
  operation = step.operation();
  return true;
}

[[gnu::noinline]] void Decoder::decode_rest(Operation& operation) const {
  if (instruction_.op == Op::receive) return decode_receive(reused<op::PostReceive>(operation));
  if (instruction_.op == Op::chain) return decode_chain(operation);
  operation = decode_other();
}

// ---- Posts

template <class Values>
void Decoder::add_segment(const Instruction& post, const Values& inputs, Segments& segments) const {
  if (!post.given.has(Given::local) || inputs[post::size] == 0) return;
  segments.push_back({own_address(inputs[post::local], inputs[post::local_base], false),
                      static_cast<ByteCount>(inputs[post::size]),
                      post.given.has(Given::local_key) ? key_from(inputs[post::local_key]) : Key::current});
}

// An address that is not the peer's gets a key that no device accepts.
template <class Values>
inline void Decoder::read_remote(const Instruction& post, const Values& inputs, QpId qp,
                                 SendRequest& request) const {
  request.remote_key = Key::invalid;
  const auto buffer = buffer_of(inputs[post::remote], inputs[post::remote_base]);
  if (!buffer) return;
  request.remote = address_in(*buffer, inputs[post::remote]);
  const std::optional<QpId>& peer = directory().qps[index_of(qp)].peer;
  const bool is_peers =
      peer && directory().qp_nodes[index_of(*peer)] == directory().buffers[index_of(*buffer)].node;
  if (!is_peers && !directory().rewired) return;
  request.remote_key = post.given.has(Given::remote_key) ? key_from(inputs[post::remote_key]) : Key::current;
}

[[gnu::noinline]] void Decoder::read_destination(const Instruction& post, std::int64_t handle, QpId qp,
                                                 SendRequest& request) const {
  const QpFacts& facts = directory().qps[index_of(qp)];
  const bool is_given = post.given.has(Given::destination);
  if (facts.spec.service != Service::ud) {
    if (is_given) bad_input("only a UD queue pair takes 'to'");
  } else if (is_given) {
    request.destination = any_qp(handle);
  } else if (facts.peer) {
    request.destination = *facts.peer;
  } else {
    bad_input("a UD queue pair without another end needs 'to'");
  }
}

template <class Values>
void Decoder::read_request(const Instruction& post, const Values& inputs, QpId qp,
                           SendRequest& request) const {
  request.opcode = static_cast<Opcode>(post.mode);
  request.flags = EnumSet<SendFlag>::from_bits(inputs[post::flags]);
  if (post.given.has(Given::immediate))
    request.immediate = static_cast<std::uint32_t>(inputs[post::immediate]);
  request.id = inputs[post::id];
  if (is_atomic(request.opcode)) {
    request.operand = inputs[post::operand];
    request.expected = inputs[post::expected];
  }
  add_segment(post, inputs, request.local);
  if (post.given.has(Given::value) && inputs[post::size] != 0) {
    request.value = inputs[post::value];
    request.value_size = inputs[post::size];
  }
  if (is_local(request.opcode) || request.flags.has(SendFlag::invalidate)) {
    request.remote_key = key_from(inputs[post::remote_key]);
    request.rights = Rights::from_bits(inputs[post::operand]);
  }
  if (request.opcode == Opcode::send) {
    read_destination(post, inputs[post::destination], qp, request);
  } else if (!is_local(request.opcode)) {
    read_remote(post, inputs, qp, request);
  }
}

void Decoder::decode_send(Operation& operation) const {
  // Copying this is faster than the string instruction that would clear a new one.
  static const op::PostSend blank;
  op::PostSend& send = operation.emplace<op::PostSend>(blank);
  send.qp = own_qp();
  send.may_fail = instruction_.given.has(Given::may_fail);
  if (instruction_.given.has(Given::gather)) read_pushed({}, send.request.local, nullptr);
  read_request(instruction_, inputs(), send.qp, send.request);
}

void Decoder::decode_receive(op::PostReceive& receive) const {
  const bool is_shared = instruction_.mode != 0;
  receive.qp = is_shared ? QpId{} : own_qp();
  receive.srq = is_shared ? std::optional(own_srq()) : std::nullopt;
  receive.request.local.clear();
  receive.may_fail = instruction_.given.has(Given::may_fail);
  receive.request.id = input(post::id);
  if (instruction_.given.has(Given::gather)) read_pushed({}, receive.request.local, nullptr);
  add_segment(instruction_, inputs(), receive.request.local);
}

void Decoder::decode_chain(Operation& operation) const {
  op::PostChain& chain = reused<op::PostChain>(operation);
  chain.qp = own_qp();
  chain.may_fail = instruction_.given.has(Given::may_fail);
  chain.requests.clear();
  Segments segments;
  read_pushed(chain.qp, segments, &chain.requests);
  const auto left_out = std::min<std::int64_t>(input(1), std::ssize(chain.requests));
  chain.requests.erase(chain.requests.begin(), chain.requests.begin() + left_out);
  if (chain.requests.empty()) operation = op::Idle{};
}

// Segments go to the request that is pushed after them; those after the last stay in `segments`.
[[gnu::noinline]] void Decoder::read_pushed(QpId qp, Segments& segments,
                                            std::vector<SendRequest>* requests) const {
  const Routine& routine = *role_.routine;
  for (const std::int64_t* at = state_.values.data() + routine.register_count; at != state_.values.end();) {
    const Instruction& push = routine.code[*at++];
    if (push.op == Op::push_segment) {
      add_segment(push, at, segments);
    } else if (requests != nullptr) {
      SendRequest& request = requests->emplace_back();
      if (!segments.empty()) std::swap(request.local, segments);
      read_request(push, at, qp, request);
    }
    at += push.input_count;
  }
}

// ---- The other operations

Operation Decoder::decode_access() const {
  const auto order = static_cast<MemoryOrder>(instruction_.mode);
  if (instruction_.op == Op::cpu_atomic) {
    const Address at = cpu_address(access::address, 0);
    if (at.offset % word_size != 0) bad_input("the word of a CPU atomic must be aligned to 8 bytes");
    return op::CpuAtomic{static_cast<op::CpuAtomicKind>(instruction_.extra), at,
                         static_cast<std::uint64_t>(input(access::atomic_operand)),
                         static_cast<std::uint64_t>(input(access::atomic_expected)), order};
  }
  const std::int64_t done = input(access::done);
  const Address at = cpu_address(access::address, done);
  const auto size = static_cast<ByteCount>(input(access::size) - done);
  const auto datum = static_cast<std::uint64_t>(input(access::datum));
  if (instruction_.op == Op::load) return op::Load{at, size, order};
  if (instruction_.op == Op::compare) return op::Compare{at, size, static_cast<std::uint8_t>(datum)};
  if (instruction_.op == Op::store) {
    return op::Store{at, size, std::rotr(datum, static_cast<int>(done % 8 * 8)), order, combines(at)};
  }
  const Address from = cpu_address(access::datum, done);
  if (from.buffer == at.buffer && (from.offset - at.offset < size || at.offset - from.offset < size)) {
    bad_input("the ranges of a copy overlap");
  }
  return op::Copy{at, from, size, combines(at)};
}

op::Register Decoder::read_registration() const {
  const Address at = own_address(input(0), input(1), false);
  RegionSpec spec = directory().buffers[index_of(at.buffer)].region;
  if (!fits(at.offset, input(2), spec.size)) {
    throw Violation(ViolationKind::out_of_bounds,
                    "the range to register leaves " +
                        directory().full_name(directory().layout.buffers[index_of(at.buffer)]));
  }
  spec.at = at;
  spec.size = input(2);
  spec.rights = Rights::from_bits(if_given(input(3)).value_or(spec.rights.bits()));
  spec.relaxed = if_given(input(4)).value_or(spec.relaxed) != 0;
  spec.protection_domain = if_given(input(5)).value_or(spec.protection_domain);
  return {spec, input(6) != 0, instruction_.given.has(Given::may_fail)};
}

Operation Decoder::decode_creation() const {
  const auto type = static_cast<Type>(instruction_.mode);
  if (type == Type::cq) return op::CreateCq{own_cq(), directory().cqs[index_of(own_cq())]};
  if (type == Type::srq) return op::CreateSrq{own_srq(), directory().srqs[index_of(own_srq())]};
  return op::CreateQp{own_qp(), directory().qps[index_of(own_qp())].spec};
}

// The switch has no default, so that a new instruction does not compile until it is decoded.
Operation Decoder::decode_other() const {
  const bool waits = instruction_.mode != 0;
  const std::uint32_t extra = instruction_.extra;
  switch (instruction_.op) {
    case Op::loop:
    case Op::repeat: return op::Idle{};
    case Op::arm: return op::Arm{own_cq(), input(1) != 0};
    case Op::take_event: return op::TakeCqEvent{own_cq(), waits};
    case Op::take_async: return op::TakeAsyncEvent{waits};
    case Op::arm_srq: return op::ArmSrq{own_srq(), static_cast<std::uint32_t>(input(1))};
    case Op::fence: return op::Fence{static_cast<MemoryOrder>(instruction_.mode)};
    case Op::flush_gpu: return op::FlushGpu{};
    case Op::signal: return op::Signal{id_at<SignalId>(input(0))};
    case Op::wait_signal: return op::WaitSignal{id_at<SignalId>(input(0))};
    case Op::enter_barrier: return op::EnterBarrier{id_at<BarrierId>(extra)};
    case Op::leave_barrier: return op::LeaveBarrier{id_at<BarrierId>(extra)};
    case Op::choose: return op::Choose{static_cast<std::uint64_t>(input(0))};
    case Op::compute: return op::Compute{Nanoseconds(static_cast<double>(input(0)) / picoseconds_per_ns)};
    case Op::read_clock: return op::ReadClock{};
    case Op::begin_measure: return op::BeginMeasure{id_at<MeasureId>(extra)};
    case Op::end_measure:
      return op::EndMeasure{id_at<MeasureId>(extra), static_cast<std::uint64_t>(input(0)),
                            static_cast<std::uint64_t>(input(1)), if_given(input(2)), if_given(input(3))};
    case Op::register_range: return read_registration();
    case Op::deregister_buffer: return op::Deregister{own_address(input(0), input(1), false).buffer};
    case Op::deregister_key: return op::Deregister{.key = key_from(input(0))};
    case Op::remap: return op::Remap{own_address(input(0), input(1), false).buffer};
    case Op::destroy_cq: return op::DestroyCq{own_cq()};
    case Op::connect: return op::Connect{own_qp(), any_qp(input(1))};
    case Op::change_qp: return op::ChangeQp{own_qp(), static_cast<op::QpChange>(instruction_.mode)};
    case Op::allocate_window:
      return op::AllocateWindow{{static_cast<WindowType>(input(0)), static_cast<std::uint32_t>(input(1))}};
    case Op::next_window_key: return op::NextWindowKey{window_from(input(0))};
    case Op::free_window: return op::FreeWindow{window_from(input(0))};
    case Op::create: return decode_creation();
    case Op::load:
    case Op::compare:
    case Op::store:
    case Op::copy:
    case Op::cpu_atomic: return decode_access();
    case Op::binary:
    case Op::query:
    case Op::check:
    case Op::require:
    case Op::check_field:
    case Op::push_segment:
    case Op::push_request: return decode_failure();
    // `decode` has dealt with the first four, and a thread never stops at the others.
    case Op::poll:
    case Op::send:
    case Op::receive:
    case Op::chain:
    case Op::skip:
    case Op::reach:
    case Op::move:
    case Op::unset:
    case Op::peek:
    case Op::jump_unless:
    case Op::end: break;
  }
  throw std::logic_error("this instruction is no operation");
}

op::Fail Decoder::decode_failure() const {
  const Op op = instruction_.op;
  if (op == Op::binary) bad_input(why_undefined(static_cast<Operator>(instruction_.mode), input(1)));
  if (op == Op::push_segment || op == Op::push_request) bad_input("the list of this post is too long");
  if (op == Op::query) {
    const Question question = question_of(instruction_, inputs());
    const Miss miss = directory().answer(question).miss;
    if (miss != Miss::no_such_object) bad_input(directory().explain(question, miss));
    return {ViolationKind::invalid_request, directory().explain(question, miss)};
  }
  const Note& note = role_.routine->notes[instruction_.extra];
  if (op == Op::require) bad_input(out_of_range(note.text, input(0), input(1), input(2)));
  if (op == Op::check_field) {
    return {ViolationKind::undefined_field,
            fmt::format("{} is undefined, since the completion failed with {}", note.text,
                        show(input(0), Type::status, {}))};
  }
  std::string message = note.text;
  for (std::size_t i = 0; i < note.labels.size(); ++i) {
    if (input(i + 1) == not_evaluated) continue;
    message += fmt::format("{} {} = {}", message.size() == note.text.size() ? ", where" : ",",
                           note.labels[i].text, show(input(i + 1), note.labels[i].type, directory().layout));
  }
  return {ViolationKind::assertion, message};
}

}  // namespace verbcheck::harness
