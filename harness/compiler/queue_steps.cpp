// Completions, events, the life cycle of queues, and registration.
#include "harness/compiler/step.hpp"
#include "harness/constants.hpp"

namespace verbcheck::harness {
namespace {

bool waits(const Step& step) { return !step.verb().name.starts_with("try_"); }

void emit_on(Step& step, Instruction instruction, const Value& queue, const std::vector<Term>& outputs = {}) {
  instruction.queues = queue.family;
  step.builder.emit(instruction, std::span(&queue.term, 1), outputs);
}

void compile_poll(Step& step) {
  Value cq = step.evaluator.typed(step.expr("cq"), Type::cq);
  const auto poll = [&] { emit_on(step, {Op::poll, waits(step)}, cq, step.target("as")); };
  if (!step.has("count")) return poll();
  if (!cq.term.is_constant()) cq.term = step.builder.copy(cq.term);
  step.repeat(step.evaluator.amount(step.expr("count")), {}, poll);
}

void compile_arm(Step& step) {
  const Value cq = step.evaluator.typed(step.expr("cq"), Type::cq);
  step.builder.emit({.op = Op::arm, .queues = cq.family}, {cq.term, step.truth_or("solicited", 0)});
}

void compile_event(Step& step) {
  emit_on(step, {Op::take_event, waits(step)}, step.evaluator.typed(step.expr("cq"), Type::cq),
          step.target("as"));
}

void compile_async(Step& step) {
  step.builder.emit({Op::take_async, waits(step)}, std::span<Term>{}, step.target("as"));
}

void compile_arm_srq(Step& step) {
  step.builder.emit({Op::arm_srq}, {step.evaluator.typed(step.expr("srq"), Type::srq).term,
                                    step.evaluator.bounded(step.expr("limit"), "limit", 0, INT32_MAX)});
}

// A value that can be of any kind is taken for a queue pair.
Value queue_of(Step& step, std::initializer_list<Type> types) {
  Value queue = step.evaluator.value(step.expr());
  if (queue.type == Type::unknown) queue.type = Type::qp;
  if (std::ranges::count(types, queue.type) == 0) step.evaluator.typed(step.expr(), Type::qp);
  return queue;
}

void compile_create(Step& step) {
  const Value queue = queue_of(step, {Type::qp, Type::cq, Type::srq});
  emit_on(step, {Op::create, mode_of(queue.type)}, queue);
}

void compile_destroy(Step& step) {
  const Value queue = queue_of(step, {Type::qp, Type::cq});
  emit_on(step, {queue.type == Type::cq ? Op::destroy_cq : Op::change_qp, mode_of(op::QpChange::destroy)},
          queue);
}

template <op::QpChange change>
void compile_change(Step& step) {
  emit_on(step, {Op::change_qp, mode_of(change)}, queue_of(step, {Type::qp}));
}

void compile_connect(Step& step) {
  const Term qp = step.evaluator.typed(step.expr("qp"), Type::qp).term;
  const Directory& directory = step.world.directory();
  const auto id = from_handle<QpId>(qp.lanes[0], directory.qps.size());
  const bool needs_no_peer = id && directory.qps[index_of(*id)].spec.service == Service::ud;
  Term peer = qp;
  if (step.has("to")) {
    peer = step.evaluator.typed(step.expr("to"), Type::qp).term;
    step.world.directory().rewired = true;
  } else if (!needs_no_peer) {
    peer = step.builder.query(Query::peer, FamilyId::none, {qp}, step.expr("qp"));
  }
  step.builder.emit({Op::connect}, {qp, peer});
}

void compile_register(Step& step) {
  const Value at = step.evaluator.local_address(step.expr("at"));
  const auto rights = step.find("rights");
  const std::array<Term, 7> inputs{
      at.term,
      at.base,
      step.size_or_whole(at, step.expr("at")),
      rights ? std::int64_t{Constants(step.world, *step.context.scope).rights(*rights).bits()} : not_given,
      step.truth_or("relaxed", not_given),
      step.bounded_or("pd", not_given, 0, INT32_MAX),
      step.truth_or("publish", !step.has("as"))};
  const auto target = [&](std::string_view key) { return step.has(key) ? step.target(key)[0] : Term(); };
  Instruction instruction{Op::register_range};
  instruction.given.set(Given::may_fail, step.has("ok"));
  step.builder.emit(instruction, inputs, std::array{target("as"), target("ok")});
}

void emit_on_buffer(Step& step, Op op, const Expr& expr) {
  const Value at = step.evaluator.local_address(expr);
  step.builder.emit({op}, {at.term, at.base});
}

void compile_deregister(Step& step) {
  if (!step.has("key")) return emit_on_buffer(step, Op::deregister_buffer, step.expr("at"));
  if (step.has("at")) step.get("at").fail("'deregister' takes a buffer or a key, but not both");
  step.builder.emit({Op::deregister_key}, {step.value_or("key", 0)});
}

void compile_allocate_window(Step& step) {
  step.get("as");
  const std::array inputs{step.bounded_or("type", 2, 1, 2), step.bounded_or("pd", 0, 0, INT32_MAX)};
  step.builder.emit({Op::allocate_window}, inputs, step.target("as"));
  if (step.builder.is_active()) step.world.use(Feature::memory_windows, step.builder.site);
}

void compile_free_window(Step& step) {
  step.builder.emit({Op::free_window}, {step.evaluator.value(step.expr()).term});
  if (step.builder.is_active()) step.world.use(Feature::memory_windows, step.builder.site);
}

void compile_remap(Step& step) {
  emit_on_buffer(step, Op::remap, step.expr());
  if (step.builder.is_active()) step.world.use(Feature::remap, step.builder.site);
}

}  // namespace

std::vector<Verb> queue_verbs() {
  constexpr std::string_view one = "expression";
  const Field cq{"cq", one, "The completion queue"};
  const Field entry{"as", "variable", "Gets the completion's fields"};
  const Field raiser{"as", "variable", "Gets the CQ that raised the event"};
  const Field event{"as", "variable", "Gets the event's fields"};
  return {
      {"poll",
       "Wait for a completion and take it",
       compile_poll,
       one,
       {cq, {"count", one, "How many times over"}, entry},
       {},
       false,
       false,
       Storage::completion},
      {"try_poll",
       "Take a completion if there is one",
       compile_poll,
       one,
       {cq, entry},
       {},
       false,
       false,
       Storage::completion},
      {"arm",
       "Ask for one event for the next completion",
       compile_arm,
       one,
       {cq, {"solicited", one, "Only for a solicited or failed one"}}},
      {"wait_event", "Wait for an event on a CQ's channel and take it", compile_event, one, {cq, raiser}},
      {"try_event", "Take an event from a CQ's channel if there is one", compile_event, one, {cq, raiser}},
      {"wait_async",
       "Wait for an asynchronous event and take it",
       compile_async,
       {},
       {event},
       {},
       true,
       false,
       Storage::async_event},
      {"try_async",
       "Take an asynchronous event if there is one",
       compile_async,
       {},
       {event},
       {},
       true,
       false,
       Storage::async_event},
      {"arm_srq",
       "Ask for an asynchronous event when an SRQ runs low",
       compile_arm_srq,
       {},
       {{"srq", one, "The shared receive queue"}, {"limit", one, "When fewer receives than this are left"}}},
      {"create", "Create a queue pair, a CQ or an SRQ that is absent", compile_create, one},
      {"destroy", "Destroy a queue pair or a CQ", compile_destroy, one},
      {"connect",
       "Connect this end of a connection",
       compile_connect,
       one,
       {{"qp", one, "The queue pair"}, {"to", one, "Its peer; by default the other end"}}},
      {"drain", "Move a queue pair to the error state", compile_change<op::QpChange::drain>, one},
      {"reset", "Move a queue pair back to how it was created", compile_change<op::QpChange::reset>, one},
      {"register",
       "Register a buffer or a range",
       compile_register,
       one,
       {{"at", one, "The buffer, or the start of the range"},
        {"size", one, "Bytes"},
        {"rights", "list of text", "By default, the buffer's", spellings(Right{})},
        {"relaxed", one, "With relaxed ordering"},
        {"pd", one, "The protection domain"},
        {"as", "variable", "Gets the key"},
        {"publish", one, "The key becomes the buffer's own, which every peer knows"},
        {"ok", "variable", "Set to 1, or to 0 beyond a limit"}}},
      {"deregister",
       "Take a buffer's keys away, or one key",
       compile_deregister,
       one,
       {{"at", one, "The buffer"}, {"key", one, "A key from register"}}},
      {"remap", "Put zeroed pages behind a buffer's addresses", compile_remap, one},
      {"allocate_window",
       "Allocate a memory window, which is not bound yet",
       compile_allocate_window,
       {},
       {{"type", one, "1 or 2 (2)"},
        {"pd", one, "The protection domain"},
        {"as", "variable", "Gets the window"}}},
      {"free_window", "Free a memory window, and take its key away", compile_free_window, one},
  };
}

}  // namespace verbcheck::harness
