// One step of a thread, as it is being compiled.
#pragma once

#include "harness/compiler/evaluator.hpp"
#include "harness/compiler/verb.hpp"

namespace verbcheck::harness {

// A step's verb and keys, checked against each other.
class StepText {
 public:
  explicit StepText(const files::YamlNode& step);

  const Verb& verb() const { return *verb_; }
  const files::YamlNode& key() const { return key_; }

  // What follows the verb.
  const files::YamlNode& operand() const;
  bool has_operand() const { return operand_.has_value(); }

  // One of the verb's arguments, or a key beside it.
  std::optional<files::YamlNode> find(std::string_view key) const;
  files::YamlNode get(std::string_view key) const;
  bool has(std::string_view key) const { return find(key).has_value(); }

  // "write data to ring on ab".
  std::string summary() const;

 private:
  files::YamlNode step_;
  files::YamlNode key_;
  std::optional<files::YamlNode> operand_;
  const Verb* verb_ = nullptr;
};

// Adds what `steps` set and call.
void find_effects(World& world, const files::YamlNode& steps, Effects& effects);

// The call that steps are compiled into.
struct Call {
  const Procedure* procedure = nullptr;
  const Call* caller = nullptr;
  Register result = 0;
  std::vector<Builder::Exit> returns;
};

// What surrounds a step.
struct Context {
  World& world;
  Builder& builder;
  const Scope& thread_scope;
  const Scope* scope = &thread_scope;
  std::size_t first_thread = 0;
  std::size_t depth = 0;
  Site parent = Site::none;
  std::vector<Builder::Exit>* breaks = nullptr;
  Call* call = nullptr;
  const Value* chain_qp = nullptr;
  const Call* call_around_chain = nullptr;
};

void compile_steps(const Context& context, const files::YamlNode& steps);

// Binds what a thread or a call sets to new registers.
const Variable& declare_variable(World& world, Builder& builder, Scope& scope, const Assignment& assignment);

class Step : public StepText {
 public:
  Step(const Context& around, const files::YamlNode& step)
      : StepText(step),
        context(around),
        world(around.world),
        builder(around.builder),
        evaluator(world, builder, *around.scope) {}

  const Expr& expr() const { return world.parse(operand()); }
  const Expr& expr(std::string_view key) const { return world.parse(get(key)); }

  // The value of a key, or the default if the key is missing.
  Term value_or(std::string_view key, std::int64_t otherwise);
  Term truth_or(std::string_view key, std::int64_t otherwise);
  Term bounded_or(std::string_view key, std::int64_t otherwise, std::int64_t least,
                  std::int64_t most = INT64_MAX);
  MemoryOrder order_or(MemoryOrder otherwise);

  // The key `size`. Where the address is a buffer's bare name, it defaults to that buffer's size.
  Term size_or_whole(const Value& address, const Expr& blamed);

  // The registers of a name that this step sets to a value of `type`; with a key, none if that is missing.
  std::vector<Term> target(const files::YamlNode& name, Type type = Type::unknown) const;
  std::vector<Term> target(std::string_view key) const;

  // A name that needs no declaring, such as a barrier's.
  std::string label() const;

  // Compiles `body` once, to run `count` times; `index` is the variable that counts, if there is one.
  template <class Body>
  void repeat(const Term& count, const std::vector<Term>& index, Body body) {
    Repetition repetition = begin_repeat(count, index);
    body();
    end_repeat(repetition);
  }

  // The context of the steps inside this one.
  Context inner() const;

  const Context& context;
  World& world;
  Builder& builder;
  Evaluator evaluator;

 private:
  struct Repetition {
    Term count;
    Builder::Fork fork;
    Term passes;
    std::uint32_t start = 0;
  };

  Repetition begin_repeat(const Term& count, const std::vector<Term>& index);
  void end_repeat(Repetition& repetition);
};

template <class Enum>
constexpr std::uint8_t mode_of(Enum member) {
  return static_cast<std::uint8_t>(member);
}

}  // namespace verbcheck::harness
