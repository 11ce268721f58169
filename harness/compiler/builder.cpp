#include "harness/compiler/builder.hpp"

#include <fmt/core.h>

#include "harness/interpreter/decoder.hpp"
#include "harness/limits.hpp"

namespace verbcheck::harness {

Register Builder::take_register() {
  if (registers_in_use_ == limits::registers) {
    throw files::InputError(
        world_.place ? world_.place->place() : files::Place{},
        fmt::format("a thread may have at most {} variables and intermediate values", limits::registers));
  }
  routine_.register_count = std::max(routine_.register_count, registers_in_use_ + 1);
  return registers_in_use_++;
}

Operand Builder::operand(const Term& term) {
  if (term.held) return {Bank::registers, *term.held};
  if (term.lanes.size() > 1) {
    world_.count_lanes(term.lanes.size());
    own_constants_.push_back(term.lanes);
    return {Bank::own_constants, own_constants_.size() - 1};
  }
  if (term.is(0)) return {};
  const auto entry = shared_index_.try_emplace(term.lanes[0], shared_index_.size() + 1).first;
  return {Bank::shared_constants, entry->second};
}

void Builder::emit(Instruction instruction, std::span<const Term> inputs, std::span<const Term> outputs) {
  world_.count_instruction();
  instruction.site = site;
  instruction.operands = routine_.operands.size();
  instruction.input_count = inputs.size();
  instruction.output_count = outputs.size();
  for (const Term& input : inputs) routine_.operands.push_back(operand(input));
  for (const Term& output : outputs) routine_.operands.push_back(operand(output));
  routine_.code.push_back(instruction);
}

void Builder::emit(Instruction instruction, std::initializer_list<Term> inputs,
                   std::initializer_list<Term> outputs) {
  emit(instruction, std::span(inputs), std::span(outputs));
}

Term Builder::emit_for_value(Instruction instruction, std::initializer_list<Term> inputs) {
  Term result = Term::in(take_register());
  emit(instruction, inputs, {result});
  return result;
}

void Builder::move(Register to, const Term& from) { emit({Op::move}, {from}, {Term::in(to)}); }

Term Builder::copy(const Term& from) { return emit_for_value({Op::move}, {from}); }

void Builder::set_outputs(std::uint32_t position, std::span<const Term> outputs) {
  routine_.code[position].operands = routine_.operands.size();
  routine_.code[position].output_count = outputs.size();
  for (const Term& output : outputs) routine_.operands.push_back(operand(output));
}

std::uint32_t Builder::add_note(Note note) {
  world_.count_text(note.text.size());
  routine_.notes.push_back(std::move(note));
  return routine_.notes.size() - 1;
}

Term Builder::binary(Operator op, const Term& left, const Term& right, const Expr* blamed) {
  const Lanes& a = left.lanes;
  const Lanes& b = right.lanes;
  const std::size_t count = std::max(a.size(), b.size());
  world_.count_lanes(count);
  bool can_fail = false;
  if (blamed != nullptr && right.is_constant() && (is_division(op) || is_shift(op))) {
    const auto fails = [&](std::size_t member) {
      can_fail |= active_[member] != 0 && !is_defined(op, b[member]);
      return !is_defined(op, b[member]);
    };
    if (const auto member = sure_failure(b.size(), false, fails)) blamed->fail(why_undefined(op, b[*member]));
  }
  if (can_fail || !left.is_constant() || !right.is_constant()) {
    return emit_for_value({Op::binary, static_cast<std::uint8_t>(op)}, {left, right});
  }
  Wrap wrap = std::max(left.wrap, right.wrap);
  if (wrap == Wrap::numeral)
    wrap = is_bitwise(op) || is_shift(op) || is_comparison(op) ? Wrap::none : Wrap::overflow;
  Term result(Lanes::of(count, [&](std::size_t m) -> std::int64_t {
    if (!is_defined(op, b[m])) return 0;
    if (overflows(op, a[m], b[m]) && (count == 1 || active_[m] != 0)) wrap = Wrap::overflow;
    return apply(op, a[m], b[m]);
  }));
  result.wrap = wrap;
  return result;
}

Term Builder::query(Query query, FamilyId family, const std::array<Term, 3>& about, const Expr& blamed) {
  const auto at_run_time = [&] {
    return emit_for_value({.op = Op::query,
                           .mode = static_cast<std::uint8_t>(query),
                           .extra = static_cast<std::uint32_t>(family)},
                          {about[0], about[1], about[2]});
  };
  if (!std::ranges::all_of(about, &Term::is_constant)) return at_run_time();

  const Directory& directory = world_.directory();
  const auto question = [&](std::size_t m) {
    return Question{query, family, {about[0].lanes[m], about[1].lanes[m], about[2].lanes[m]}};
  };
  const std::size_t count = std::max({about[0].lanes.size(), about[1].lanes.size(), about[2].lanes.size()});
  world_.count_lanes(count);
  bool any_misses = false;
  bool none_has_it = true;
  Lanes answers = Lanes::of(count, [&](std::size_t member) {
    const Answer answer = directory.answer(question(member));
    any_misses |= answer.miss != Miss::none;
    none_has_it &= answer.miss == Miss::not_on_node;
    return answer.value;
  });
  if (!any_misses) return Term(std::move(answers));

  bool can_fail = false;
  const auto fails = [&](std::size_t member) {
    const bool misses = answers[member] == Answer{}.value;
    can_fail |= misses && active_[member] != 0;
    return misses;
  };
  if (const auto member = sure_failure(count, none_has_it, fails)) {
    blamed.fail(directory.explain(question(*member), directory.answer(question(*member)).miss));
  }
  return can_fail ? at_run_time() : Term(std::move(answers));
}

void Builder::require(const Term& term, std::int64_t least, std::int64_t most, std::string_view what,
                      const Expr& blamed) {
  bool can_fail = !term.is_constant();
  const auto fails = [&](std::size_t member) {
    const bool is_outside = term.is_constant() && (term.lanes[member] < least || term.lanes[member] > most);
    can_fail |= is_outside;
    return is_outside;
  };
  if (const auto member = sure_failure(term.lanes.size(), false, fails)) {
    blamed.fail(out_of_range(what, term.lanes[*member], least, most));
  }
  if (can_fail) emit({.op = Op::require, .extra = add_note({std::string(what)})}, {term, least, most});
}

Lanes Builder::narrowed(const Term& condition, bool truth) {
  if (!condition.is_constant()) return active_;
  const std::size_t count = std::max(active_.size(), condition.lanes.size());
  world_.count_lanes(count);
  return Lanes::of(count,
                   [&](std::size_t m) { return active_[m] != 0 && (condition.lanes[m] != 0) == truth; });
}

void Builder::widen(const Lanes& more) {
  const std::size_t count = std::max(active_.size(), more.size());
  world_.count_lanes(count);
  active_ = Lanes::of(count, [&](std::size_t m) { return active_[m] | more[m]; });
}

Builder::Fork Builder::begin_if(const Term& condition) {
  Fork fork{condition, position(), narrowed(condition, false)};
  emit({Op::jump_unless}, {condition});
  active_ = narrowed(condition, true);
  if (!condition.is_constant()) ++uncertain_depth_;
  return fork;
}

void Builder::begin_else(Fork& fork) {
  emit({Op::jump_unless}, {0});
  aim(fork.jump);
  fork.jump = position() - 1;
  std::swap(active_, fork.other_active);
}

void Builder::end_if(Fork& fork) {
  aim(fork.jump);
  widen(fork.other_active);
  if (!fork.condition.is_constant()) --uncertain_depth_;
}

void Builder::loop_unless(const Term& condition, std::uint32_t start) {
  emit({.op = Op::loop, .extra = start}, {condition});
}

Builder::Exit Builder::leave() {
  Exit exit{position(), active_};
  emit({Op::jump_unless}, {0});
  may_have_left_ |= uncertain_depth_ > 0 && is_active();
  active_ = Lanes(0);
  return exit;
}

void Builder::arrive(const std::vector<Exit>& exits) {
  for (const Exit& exit : exits) {
    aim(exit.jump);
    widen(exit.active);
  }
}

Builder::Selection Builder::begin_select(const Term& condition) {
  Selection selection{position(), begin_if(condition), take_register(), take_register()};
  routine_.code[selection.fork.jump].mode = selecting;
  return selection;
}

// As an input, the condition stays live for longer, which makes more states. So only code for Arm has it.
void Builder::move_selected(const Selection& selection, const Value& value) {
  const Term& condition = selection.fork.condition;
  if (condition.is_constant() || !world_.has_weak_cpu) {
    move(selection.result, value.term);
  } else {
    emit({Op::move}, {value.term, condition}, {Term::in(selection.result)});
  }
  move(selection.base, value.base);
}

void Builder::continue_select(Selection& selection, Value first) {
  move_selected(selection, first);
  selection.first = std::move(first);
  begin_else(selection.fork);
}

Value Builder::end_select(Selection& selection, const Value& second) {
  move_selected(selection, second);
  end_if(selection.fork);

  const Term& condition = selection.fork.condition;
  const Value& first = selection.first;
  const auto joined = [&](const Term& a, const Term& b, Register holder) {
    if (a.uniform() && a.uniform() == b.uniform() && holder == selection.base) return a;
    const Lanes& picks = condition.lanes;
    if (!condition.is_constant() || (a.held && picks.any()) || (b.held && !picks.all()))
      return Term::in(holder);
    const std::size_t count = std::max({picks.size(), a.lanes.size(), b.lanes.size()});
    world_.count_lanes(count);
    return Term(Lanes::of(count, [&](std::size_t m) { return (picks[m] != 0 ? a : b).lanes[m]; }));
  };
  Value value{joined(first.term, second.term, selection.result),
              first.type == second.type ? first.type : Type::unknown,
              joined(first.base, second.base, selection.base), first.is_whole && second.is_whole,
              first.family == second.family ? first.family : FamilyId::none};
  if (value.term.is_constant()) {
    value.term.wrap = std::max({condition.wrap == Wrap::overflow ? Wrap::overflow : Wrap::none,
                                condition.lanes.any() ? first.term.wrap : Wrap::none,
                                condition.lanes.all() ? Wrap::none : second.term.wrap});
    world_.refund_instructions(position() - selection.start);
    routine_.code.resize(selection.start);
  }
  return value;
}

Routine Builder::finish() {
  emit({Op::end});
  routine_.shared_constants.resize(shared_index_.size() + 1);
  for (const auto& [value, index] : shared_index_) routine_.shared_constants[index] = value;
  routine_.own_count = own_constants_.size();
  routine_.own_constants.reserve(routine_.own_count * member_count());
  for (std::size_t member = 0; member < member_count(); ++member) {
    for (const Lanes& lanes : own_constants_) routine_.own_constants.push_back(lanes[member]);
  }
  return std::move(routine_);
}

}  // namespace verbcheck::harness
