// Compiles expressions: evaluator.cpp has the operators and functions, and lookup.cpp the names.
#pragma once

#include "harness/compiler/builder.hpp"

namespace verbcheck::harness {

class Evaluator {
 public:
  Evaluator(World& world, Builder& builder, const Scope& scope)
      : world_(world), builder_(builder), scope_(scope) {}

  Value value(const Expr& expr);

  // A value that can be of this type.
  Value typed(const Expr& expr, Type type);
  // Likewise for a size, a count or a time, which as a constant must not have overflowed.
  Term amount(const Expr& expr, Type type = Type::number);
  Term bounded(const Expr& expr, std::string_view what, std::int64_t least, std::int64_t most);
  Term condition(const Expr& expr);  // Any value but 0 means true.
  Term truth(const Expr& expr);      // 0 or 1.
  Term observation(const Expr& expr);
  Term awaited(const Expr& expr);
  Value kept(const Expr& expr);  // For a variable, memory or a message.

  // An address on the thread's own node; for the CPU, also in a window of another.
  Value local_address(const Expr& expr);
  Value cpu_address(const Expr& expr);
  Value remote_address(const Expr& expr, const Value& qp);
  Term size_of(const Value& buffer, const Expr& blamed);

  Term node(const Expr& expr);
  Value signal(const Expr& expr);
  std::size_t word(const Expr& expr, std::string_view what, const files::Names& words);

  // If the argument is only a name that is not a value, what that name is bound to.
  std::optional<Binding> by_name(const Expr& expr) const;
  std::string_view unaliased(std::string_view name) const;

  // Emits an assertion, whose message shows the values in it.
  void assertion(const Expr& expr);

 private:
  // The values that the message of an assertion shows.
  struct Witnesses {
    std::vector<Note::Label> labels;
    std::vector<Term> terms;
    std::vector<Term> computed;  // Values that short-circuit evaluation may skip.
  };

  Value binary(const Expr& expr);
  Term ordering(const Expr& expr, const Term& left, const Term& right);
  Value operand(const Expr& expr, Type other);
  std::optional<Value> function(const Expr& expr);
  Value load(const Expr& expr, std::int64_t size);
  Value filled(const Expr& expr);
  Value own_address(const Expr& expr, bool windows_too);
  void note_test(const Expr& expr);
  void witness(const Expr& expr, const Value& value, bool is_computed);

  Value name(const Expr& expr);
  Value plain_name(const Expr& expr);
  Value owned_name(const Expr& expr);
  Value pick(FamilyId id, const Term& node, const Expr& expr);
  Value object(const Expr& expr, std::string_view name, const Term& node);
  Term home_of(const Expr& expr, const Family& family);
  Term peer_node(const Value& qp, const Expr& blamed);
  Value variable(const Expr& expr, const Variable& variable, const Expr* thread, bool names_field);
  Term peek(const Expr& thread, Register held);
  const Variable* thread_variable(const Expr& expr) const;
  const FamilyId* group_named(const Expr& expr, const ByName<FamilyId>& groups) const;

  [[noreturn]] void refuse_name(const Expr& expr, std::string_view name) const;

  World& world_;
  Builder& builder_;
  const Scope& scope_;
  const Value* remote_qp_ = nullptr;  // Buffers are looked up on its peer.
  MemoryOrder load_order_ = MemoryOrder::relaxed;
  std::optional<Term> peeked_node_;  // In `final`, connections are looked up on this node.
  bool in_idle_await_ = false;
  Witnesses* witnesses_ = nullptr;
};

// The constant that a word stands for among the values of a type: `wr_flush_err` among statuses.
std::optional<Value> named_constant(std::string_view word, Type type);

}  // namespace verbcheck::harness
