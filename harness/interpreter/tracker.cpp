#include "harness/interpreter/tracker.hpp"

namespace verbcheck::harness {
namespace {

class InputDependencies {
 public:
  InputDependencies(const Role& role, const Instruction& instruction, const Dependencies& dependencies)
      : operands_(role.routine->inputs(instruction)), values_(dependencies.values) {}

  Dependency operator[](std::size_t input) const {
    if (input >= operands_.size() || !operands_[input].is_register()) return {};
    return operands_[input].index() < values_.size() ? values_[operands_[input].index()] : Dependency{};
  }

  Dependency of(InputSet inputs, InputSet conditions = {}) const {
    Dependency all;
    for (std::size_t input = 0; input < operands_.size(); ++input) {
      if (inputs.has(input)) all |= conditions.has(input) ? (*this)[input].as_condition() : (*this)[input];
    }
    return all;
  }

  Dependency of_all() const { return of(InputSet::from(0)); }

 private:
  std::span<const Operand> operands_;
  const std::vector<Dependency>& values_;
};

// What has been pushed for a post is kept in two places behind the registers.
enum Pushed : std::uint8_t { pushed_sources, pushed_data, pushed_count };

Dependency source_of_post(const Instruction& post, const InputDependencies& in) {
  return post.given.has(Given::local) ? in.of({post::local, post::local_base, post::size}) : Dependency{};
}

}  // namespace

void Tracker::take(const Instruction& operation, bool is_over) {
  const std::size_t register_count = role_.routine->register_count;
  dependencies_.values.resize(register_count + pushed_count);
  if (class_of(operation.op) == OpClass::post)
    std::fill_n(dependencies_.values.rbegin(), pushed_count, Dependency{});
  if (operation.op != Op::load && operation.op != Op::compare) {
    if (class_of(operation.op) != OpClass::local) put(operation, of_reply_);
    return;
  }
  Dependency& so_far = dependencies_.values[role_.routine->inputs(operation)[access::done].index()];
  so_far |= of_reply_;
  const InputDependencies in(role_, operation, dependencies_);
  if (is_over) put(operation, operation.op == Op::compare ? so_far | in[access::datum] : so_far);
}

void Tracker::pass(const Instruction& instruction) {
  const InputDependencies in(role_, instruction, dependencies_);
  switch (instruction.op) {
    case Op::move: return put(instruction, in[0] | in[1].as_condition());
    case Op::query: branch_on(in.of_all()); return put(instruction, in.of_all());
    case Op::jump_unless:
      if (instruction.mode != selecting) branch_on(in[0]);
      return;
    case Op::loop:
    case Op::check:
    case Op::require:
    case Op::check_field: return branch_on(in[0]);
    case Op::repeat: return branch_on(in[1]);
    case Op::push_segment:
    case Op::push_request:
      dependencies_.values[role_.routine->register_count + pushed_sources] |= source_of_post(instruction, in);
      dependencies_.values[role_.routine->register_count + pushed_data] |= in.of_all();
      return;
    // An operation's outputs depend on its reply. Those of any other instruction depend on all its inputs.
    default: return class_of(instruction.op) == OpClass::local ? put(instruction, in.of_all()) : void();
  }
}

void Tracker::stop_at(const Instruction& instruction) {
  const std::uint64_t* dead = role_.dead + (&instruction - role_.code) * role_.mask_words;
  for (std::size_t i = 0; i < role_.routine->register_count; ++i) {
    if ((dead[i / 64] >> (i % 64) & 1) != 0) dependencies_.values[i] = {};
  }
}

void Tracker::put(const Instruction& instruction, Dependency dependency) {
  for (const Operand output : role_.routine->outputs(instruction)) {
    if (output.is_register()) dependencies_.values[output.index()] = dependency;
  }
}

void Tracker::branch_on(Dependency condition) {
  dependencies_.control = std::max(dependencies_.control, condition.selected);
}

OperandDependencies operand_dependencies(const Role& role, const Instruction& operation,
                                         const Dependencies& dependencies) {
  if (dependencies.values.empty()) return {};
  const InputDependencies in(role, operation, dependencies);
  const OpInfo info = info_of(operation.op);
  if (info.of_class != OpClass::post) {
    return {in.of(info.source, info.conditions), in.of(info.target, info.conditions),
            in.of(info.data, info.conditions)};
  }
  const Dependency* pushed = dependencies.values.data() + role.routine->register_count;
  return {.source = pushed[pushed_sources] | source_of_post(operation, in),
          .data = pushed[pushed_data] | in.of_all()};
}

}  // namespace verbcheck::harness
