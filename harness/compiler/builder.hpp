// Writes a routine, folding whatever is constant.
#pragma once

#include "harness/compiler/world.hpp"

namespace verbcheck::harness {

class Builder {
 public:
  Builder(World& world, std::size_t member_count) : world_(world), active_(member_count > 0) {
    routine_.member_count = member_count;
  }

  // ---- Registers. Those taken after a mark are free again once it is released.

  Register take_register();
  std::size_t mark() const { return registers_in_use_; }
  void release(std::size_t mark) { registers_in_use_ = mark; }

  // ---- Instructions

  std::uint32_t position() const { return routine_.code.size(); }
  std::size_t member_count() const { return routine_.member_count; }

  // Completes `instruction` with its operands and the current site. An output without a register is dropped.
  void emit(Instruction instruction, std::span<const Term> inputs, std::span<const Term> outputs = {});
  void emit(Instruction instruction, std::initializer_list<Term> inputs = {},
            std::initializer_list<Term> outputs = {});
  Term emit_for_value(Instruction instruction, std::initializer_list<Term> inputs);
  void move(Register to, const Term& from);
  Term copy(const Term& from);  // To a new register.
  void set_outputs(std::uint32_t position, std::span<const Term> outputs);
  std::uint32_t add_note(Note note);

  // These fold constants. One that is certain to fail is an error at `blamed`; others fail when reached.
  Term binary(Operator op, const Term& left, const Term& right, const Expr* blamed = nullptr);
  Term query(Query query, FamilyId family, const std::array<Term, 3>& about, const Expr& blamed);
  void require(const Term& term, std::int64_t least, std::int64_t most, std::string_view what,
               const Expr& blamed);

  // ---- Control

  struct Fork {
    Term condition;
    std::uint32_t jump = 0;  // The jump whose target is not set yet.
    Lanes other_active;      // The members that take the other branch.
  };

  Fork begin_if(const Term& condition);
  void begin_else(Fork& fork);
  void end_if(Fork& fork);
  void loop_unless(const Term& condition, std::uint32_t start);

  // Leaves a loop or a procedure: it jumps to where `arrive` is called.
  struct Exit {
    std::uint32_t jump = 0;
    Lanes active;
  };
  Exit leave();
  void arrive(const std::vector<Exit>& exits);

  // `first() if condition else second()`.
  template <class First, class Second>
  Value select(const Term& condition, First first, Second second) {
    Selection selection = begin_select(condition);
    continue_select(selection, first());
    return end_select(selection, second());
  }

  // Whether constants leave the current code switched on for any member.
  bool is_active() const { return active_.any(); }

  // The member for which a failure here is reported at load time. It is one that is certain to reach this
  // code, or with `if_all_fail` the first, if no member could succeed.
  template <class Predicate>
  std::optional<std::size_t> sure_failure(std::size_t lane_count, bool if_all_fail, Predicate fails) const {
    bool all_fail = if_all_fail;
    const std::size_t count = std::max(lane_count, active_.size());
    world_.count_lanes(count);
    for (std::size_t member = 0; member < count; ++member) {
      if (!fails(member)) {
        all_fail = false;
      } else if (is_certain() && active_[member] != 0) {
        return member;
      }
    }
    return all_fail ? std::optional<std::size_t>(0) : std::nullopt;
  }

  // Ends the routine. Its registers are yet to be allocated.
  Routine finish();

  Site site = Site::none;

 private:
  struct Selection {
    std::uint32_t start = 0;
    Fork fork;
    Register result = 0;
    Register base = 0;
    Value first;
  };

  Selection begin_select(const Term& condition);
  void move_selected(const Selection& selection, const Value& value);
  void continue_select(Selection& selection, Value first);
  Value end_select(Selection& selection, const Value& second);

  bool is_certain() const { return uncertain_depth_ == 0 && !may_have_left_; }
  Operand operand(const Term& term);
  Lanes narrowed(const Term& condition, bool truth);
  void widen(const Lanes& more);
  void aim(std::uint32_t jump) { routine_.code[jump].extra = position(); }

  World& world_;
  Routine routine_;
  std::unordered_map<std::int64_t, std::uint32_t> shared_index_;
  std::vector<Lanes> own_constants_;
  std::size_t registers_in_use_ = 0;
  Lanes active_;
  std::size_t uncertain_depth_ = 0;  // How many conditions around here are known only at run time.
  bool may_have_left_ = false;
};

}  // namespace verbcheck::harness
