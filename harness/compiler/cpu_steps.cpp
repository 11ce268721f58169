// The CPU's stores, fences, atomics and time.
#include "harness/compiler/step.hpp"

namespace verbcheck::harness {
namespace {

// An empty range makes no operation.
void emit_access(Step& step, Instruction instruction, const Value& at, const Term& size, const Value& datum) {
  Builder& builder = step.builder;
  Builder::Fork fork = builder.begin_if(size);
  builder.emit(instruction, {at.term, at.base, size, builder.copy(0), datum.term, datum.base});
  builder.end_if(fork);
}

// Loads are made left to right, so keys are evaluated as they are written.
ByName<Value> evaluate_keys(Step& step, std::initializer_list<std::string_view> required) {
  for (const std::string_view key : required) step.get(key);
  ByName<Value> values;
  for (const files::YamlEntry& entry : step.operand().entries()) {
    const std::string& key = entry.key.text();
    if (key == "at" || key == "to" || key == "from") {
      values[key] = step.evaluator.cpu_address(step.expr(key));
    } else if (key == "size") {
      values[key].term =
          step.verb().name == "store" ? step.bounded_or(key, 0, 1, word_size) : step.bounded_or(key, 0, 0);
    } else if (key != "as" && key != "order") {
      values[key].term = step.value_or(key, 0);
    }
  }
  return values;
}

Term size_among(Step& step, ByName<Value>& values, const std::string& address) {
  return step.has("size") ? values["size"].term : step.size_or_whole(values[address], step.expr(address));
}

void compile_store(Step& step) {
  ByName<Value> values = evaluate_keys(step, {"at", "value"});
  const MemoryOrder order = step.order_or(MemoryOrder::relaxed);
  if (order == MemoryOrder::acquire) step.get("order").fail("a store is relaxed, release or full");
  const Term size = step.has("size") ? values["size"].term : Term(word_size);
  emit_access(step, {Op::store, mode_of(order)}, values["at"], size, values["value"]);
}

void compile_fill(Step& step) {
  ByName<Value> values = evaluate_keys(step, {"at", "byte"});
  const Term byte = step.builder.binary(Operator::bit_and, values["byte"].term, 0xff);
  const Term pattern = step.builder.binary(Operator::multiply, byte, 0x0101010101010101);
  emit_access(step, {Op::store}, values["at"], size_among(step, values, "at"), {pattern});
}

void compile_copy(Step& step) {
  ByName<Value> values = evaluate_keys(step, {"to", "from"});
  emit_access(step, {Op::copy}, values["to"], size_among(step, values, "from"), values["from"]);
}

void compile_fence(Step& step) {
  const std::size_t order = step.has_operand()
                                ? step.evaluator.word(step.expr(), "order", spellings(MemoryOrder{}))
                                : index_of(MemoryOrder::full);
  if (order != index_of(MemoryOrder::relaxed)) step.builder.emit({Op::fence, mode_of(order)});
}

Instruction atomic(op::CpuAtomicKind kind, MemoryOrder order) {
  return {.op = Op::cpu_atomic, .mode = mode_of(order), .extra = mode_of(kind)};
}

void compile_atomic(Step& step, op::CpuAtomicKind kind, const std::string& operand) {
  if (kind == op::CpuAtomicKind::compare_swap) step.get("expect");
  ByName<Value> values = evaluate_keys(step, {"at", operand});
  step.builder.emit(
      atomic(kind, step.order_or(MemoryOrder::full)),
      std::array{values["at"].term, values["at"].base, values[operand].term, values["expect"].term},
      step.target("as"));
}

void compile_lock(Step& step) {
  Builder& builder = step.builder;
  const Value at = step.evaluator.cpu_address(step.expr());
  const std::uint32_t start = builder.position();
  const Term old = builder.emit_for_value(atomic(op::CpuAtomicKind::compare_swap, MemoryOrder::acquire),
                                          {at.term, at.base, 1, 0});
  builder.loop_unless(builder.binary(Operator::equal, old, 0), start);
}

void compile_unlock(Step& step) {
  emit_access(step, {Op::store, mode_of(MemoryOrder::release)}, step.evaluator.cpu_address(step.expr()),
              word_size, {});
}

void compile_compute(Step& step) {
  const Term time = step.evaluator.amount(step.expr(), Type::time);
  step.builder.require(time, 0, INT64_MAX, "the time in picoseconds", step.expr());
  Builder::Fork fork = step.builder.begin_if(time);
  step.builder.emit({Op::compute}, {time});
  step.builder.end_if(fork);
}

void compile_clock(Step& step) {
  step.builder.emit({Op::read_clock}, std::span<Term>{}, step.target(step.operand()));
}

void compile_measure(Step& step) {
  std::vector<std::string>& names = step.world.layout().measures;
  const auto [entry, is_new] = step.world.measures.try_emplace(step.label(), id_at<MeasureId>(names.size()));
  if (is_new) names.push_back(entry->first);
  const auto id = static_cast<std::uint32_t>(entry->second);
  step.builder.emit({.op = Op::begin_measure, .extra = id});
  compile_steps(step.inner(), step.get("do"));
  step.builder.emit({.op = Op::end_measure, .extra = id},
                    {step.bounded_or("warmup", 0, 0), step.bounded_or("per", 1, 1),
                     step.bounded_or("bytes", not_given, 0), step.bounded_or("messages", not_given, 0)});
}

}  // namespace

std::vector<Verb> cpu_verbs() {
  using Kind = op::CpuAtomicKind;
  constexpr std::string_view one = "expression";
  const Field at{"at", one, "The address"};
  const Field size{"size", one, "Bytes"};
  const Field value{"value", one, "What to store"};
  const Field old{"as", "variable", "Gets the old value"};
  const Field order{"order", "text", "Its memory order", spellings(MemoryOrder{})};
  return {
      {"store", "Store 1 to 8 bytes", compile_store, {}, {at, value, size, order}},
      {"fill", "Fill a range with a byte", compile_fill, {}, {at, size, {"byte", one, "The byte"}}},
      {"copy",
       "Copy a range",
       compile_copy,
       {},
       {{"to", one, "The target"}, {"from", one, "The source"}, size}},
      {"cpu_fence", "A fence: full, acquire or release", compile_fence, "text", {}, {}, true},
      {"cpu_fetch_add",
       "Add to a word atomically",
       [](Step& step) { compile_atomic(step, Kind::fetch_add, "add"); },
       {},
       {at, {"add", one, "What to add"}, old, order}},
      {"cpu_compare_swap",
       "Replace a word atomically if it is as expected",
       [](Step& step) { compile_atomic(step, Kind::compare_swap, "swap"); },
       {},
       {at, {"expect", one, "What the word must hold"}, {"swap", one, "What to store"}, old, order}},
      {"cpu_swap",
       "Replace a word atomically",
       [](Step& step) { compile_atomic(step, Kind::swap, "value"); },
       {},
       {at, value, old, order}},
      {"lock", "Take the spin lock in a word", compile_lock, one},
      {"unlock", "Release the spin lock in a word", compile_unlock, one},
      {"gpu_flush",
       "Wait until what the NICs have stored is visible in GPU memory",
       [](Step& step) { step.builder.emit({Op::flush_gpu}); },
       {},
       {},
       {},
       true},
      {"compute", "Spend time", compile_compute, one},
      {"clock", "Set a variable to the time since the start", compile_clock, "variable"},
      {"measure",
       "Time a region",
       compile_measure,
       "text",
       {},
       {{"do", "steps", "The region"},
        {"warmup", one, "Passes of each thread that are not counted"},
        {"per", one, "Latency is the time of a pass over this"},
        {"bytes", one, "The bytes that a pass moved"},
        {"messages", one, "The messages that a pass moved"}}},
  };
}

}  // namespace verbcheck::harness
