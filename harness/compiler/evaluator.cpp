#include "harness/compiler/evaluator.hpp"

#include <fmt/core.h>

#include <utility>

#include "harness/limits.hpp"

namespace verbcheck::harness {
namespace {

bool has_unit(Type type) { return type == Type::time || type == Type::rate; }

Type result_type(Operator op, Type left, Type right) {
  if (is_comparison(op)) return Type::number;
  if (left == Type::number && right == Type::number) return Type::number;
  if (left == Type::address || right == Type::address) {
    const bool is_offset =
        left != right && (op == Operator::add || (op == Operator::subtract && left == Type::address));
    return is_offset ? Type::address : Type::unknown;
  }
  if (has_unit(left) && left == right) return op == Operator::divide ? Type::number : left;
  if (has_unit(left) && right == Type::number) return left;
  if (left == Type::number && has_unit(right) && op != Operator::divide) return right;
  return Type::unknown;
}

constexpr std::pair<std::string_view, std::int64_t> load_sizes[] = {
    {"u8", 1}, {"u16", 2}, {"u32", 4}, {"u64", 8}};

bool loads_anything(const Expr& expr) {
  const auto is_called = [&](const auto& load) { return load.first == expr.name; };
  if (expr.is_call && (expr.name == "filled" || std::ranges::any_of(load_sizes, is_called))) return true;
  return std::ranges::any_of(expr.parts, loads_anything);
}

bool is_wide_numeral(const Expr& expr) {
  return expr.kind == Expr::Kind::literal && expr.value < 0 && !expr.text.starts_with('-');
}

Value literal(const Expr& expr) {
  Value value{expr.value, expr.type};
  if (is_wide_numeral(expr)) value.term.wrap = Wrap::numeral;
  return value;
}

bool is_whole_u64(const Expr& expr) {
  if (!expr.is_call || expr.has_owner || expr.parts.size() != 1) return false;
  return expr.name == "u64" || (expr.name == "acquire" && is_whole_u64(expr.parts[0]));
}

void require_arguments(const Expr& call, std::size_t count) {
  if (call.arguments().size() == count) return;
  call.fail(fmt::format("{} takes {} argument{}", call.name, count, count == 1 ? "" : "s"));
}

[[noreturn]] void refuse_address(const Expr& expr, std::string_view use) {
  expr.fail(fmt::format("{} is an address, used {}; did you mean 'u64({})'?", files::in_quotes(expr.text),
                        use, expr.text));
}

}  // namespace

Value Evaluator::value(const Expr& expr) {
  world_.count_terms(1 + expr.name.size() / limits::bytes_per_term);
  const std::vector<Expr>& parts = expr.parts;
  const auto second_truth = [&] { return Value{truth(parts[1]), Type::number}; };
  switch (expr.kind) {
    case Expr::Kind::literal: return literal(expr);
    case Expr::Kind::name: return name(expr);
    case Expr::Kind::binary: return binary(expr);
    case Expr::Kind::logical_not:
      return {builder_.binary(Operator::equal, condition(parts[0]), 0), Type::number};
    case Expr::Kind::logical_and:
      return builder_.select(condition(parts[0]), second_truth, [] { return Value{0, Type::number}; });
    case Expr::Kind::logical_or:
      return builder_.select(
          condition(parts[0]),
          [] {
            return Value{1, Type::number};
          },
          second_truth);
    case Expr::Kind::conditional: break;
  }
  return builder_.select(
      condition(parts[1]), [&] { return value(parts[0]); }, [&] { return value(parts[2]); });
}

// Beside a status, the name of a status means that status, even if a variable has it too.
Value Evaluator::operand(const Expr& expr, Type other) {
  if (expr.is_bare_name()) {
    if (auto constant = named_constant(expr.name, other)) return *constant;
  }
  return value(expr);
}

Value Evaluator::binary(const Expr& expr) {
  const Value left = value(expr.parts[0]);
  const Value right = operand(expr.parts[1], left.type);
  if (is_comparison(expr.op)) {
    if (left.type == Type::address && right.type == Type::number)
      refuse_address(expr.parts[0], "as a number");
    if (left.type == Type::number && right.type == Type::address)
      refuse_address(expr.parts[1], "as a number");
    if (right.type == Type::number) note_test(expr.parts[0]);
    if (left.type == Type::number) note_test(expr.parts[1]);
  }
  const bool relates =
      is_comparison(expr.op) || (expr.op == Operator::subtract && right.type == Type::address);
  if (relates && (left.type == Type::address) != (right.type == Type::address) && !world_.doubtful_address) {
    try {
      refuse_address(expr.parts[left.type == Type::address ? 0 : 1], "as a number");
    } catch (const files::InputError& error) {
      world_.doubtful_address = error;
    }
  }
  Value result{is_ordering(expr.op) ? ordering(expr, left.term, right.term)
                                    : builder_.binary(expr.op, left.term, right.term, &expr),
               result_type(expr.op, left.type, right.type)};
  if (result.type == Type::address) {
    const Value& address = left.type == Type::address ? left : right;
    result.base = address.base;
    result.family = address.family;
  }
  return result;
}

// A whole u64() is unsigned, and beside it so is a numeral that needs all 64 bits.
Term Evaluator::ordering(const Expr& expr, const Term& left, const Term& right) {
  const bool is_left_u64 = is_whole_u64(expr.parts[0]);
  const bool is_right_u64 = is_whole_u64(expr.parts[1]);
  if ((!is_left_u64 && !is_right_u64) || world_.formulas.edition == Edition::first)
    return builder_.binary(expr.op, left, right);
  if ((is_left_u64 && is_right_u64) || (is_left_u64 ? right : left).wrap == Wrap::numeral) {
    // The signed result is wrong exactly if the top bits differ. The operands may be times, which a search
    // can follow through comparisons but not through operations on their bits.
    const Term as_signed = builder_.binary(expr.op, left, right);
    const Term left_top_bit = builder_.binary(Operator::less, left, 0);
    const Term differ =
        builder_.binary(Operator::not_equal, left_top_bit, builder_.binary(Operator::less, right, 0));
    return builder_.binary(Operator::not_equal, as_signed, differ);
  }
  // With its top bit set, it is above every signed value.
  const bool holds_if_huge = is_left_u64 == (expr.op >= Operator::greater);
  const Term as_signed = builder_.binary(expr.op, left, right);
  const Term by_top_bit = builder_.binary(holds_if_huge ? Operator::less : Operator::greater_equal,
                                          is_left_u64 ? left : right, 0);
  return builder_.binary(holds_if_huge ? Operator::bit_or : Operator::bit_and, as_signed, by_top_bit);
}

Value Evaluator::typed(const Expr& expr, Type type) {
  Value found = value(expr);
  const bool is_plain_zero = has_unit(type) && found.type == Type::number && found.term.is(0);
  if (found.type == type || found.type == Type::unknown || is_plain_zero) return found;
  if (found.type == Type::address && type == Type::number) refuse_address(expr, "as a number");
  std::string_view advice;
  if (found.type == Type::number && has_unit(type)) {
    advice = type == Type::time ? "; give it a unit, as in 2us" : "; give it a unit, as in 100Gb/s";
  }
  if (found.type == Type::qp && type == Type::cq) advice = "; add '.send' or '.recv'";
  expr.fail(fmt::format("expected {}, but {} is {}{}", describe(type), files::in_quotes(expr.text),
                        describe(found.type), advice));
}

Term Evaluator::amount(const Expr& expr, Type type) {
  Term term = typed(expr, type).term;
  if (term.wrap != Wrap::none && builder_.is_active() && world_.formulas.edition != Edition::first) {
    expr.fail(fmt::format("{} overflows a signed 64-bit number, itself or in a parameter that it uses",
                          files::in_quotes(expr.text)));
  }
  return term;
}

Term Evaluator::bounded(const Expr& expr, std::string_view what, std::int64_t least, std::int64_t most) {
  Term term = amount(expr);
  builder_.require(term, least, most, what, expr);
  return term;
}

Term Evaluator::condition(const Expr& expr) {
  Value found = value(expr);
  if (found.type == Type::address) refuse_address(expr, "as a condition");
  note_test(expr);
  if (found.type >= Type::status && found.term.is_constant()) {
    expr.fail(fmt::format("nothing sets {}, which is the name of {}", files::in_quotes(expr.text),
                          describe(found.type)));
  }
  return std::move(found.term);
}

Term Evaluator::observation(const Expr& expr) {
  Value found = value(expr);
  if (found.type == Type::address) refuse_address(expr, "as an outcome");
  return std::move(found.term);
}

Term Evaluator::awaited(const Expr& expr) {
  in_idle_await_ = !loads_anything(expr);
  Term holds = condition(expr);
  in_idle_await_ = false;
  return holds;
}

void Evaluator::note_test(const Expr& expr) {
  const auto* held = expr.is_bare_name() ? std::get_if<Variable>(scope_.find(expr.name)) : nullptr;
  if (held != nullptr && builder_.is_active())
    world_.address_slips.note_test(held->number, expr, in_idle_await_);
}

Value Evaluator::kept(const Expr& expr) {
  Value found = value(expr);
  world_.keeps_addresses |= found.type == Type::address;
  return found;
}

Term Evaluator::truth(const Expr& expr) {
  const bool is_truth = expr.kind == Expr::Kind::binary
                            ? is_comparison(expr.op)
                            : expr.kind >= Expr::Kind::logical_not && expr.kind <= Expr::Kind::logical_or;
  return is_truth ? condition(expr) : builder_.binary(Operator::not_equal, condition(expr), 0);
}

Value Evaluator::own_address(const Expr& expr, bool windows_too) {
  const Value* const remote_qp = std::exchange(remote_qp_, nullptr);
  Value address = typed(expr, Type::address);
  remote_qp_ = remote_qp;
  if (!scope_.node || !address.base.is_constant()) return address;

  const Directory& directory = world_.directory();
  const Lanes& nodes = scope_.node->lanes;
  const auto buffer = [&](std::size_t m) {
    return nearest_buffer(address.base.lanes[m], directory.buffers.size());
  };
  const auto is_foreign = [&](std::size_t member) {
    const auto id = buffer(member);
    if (!id) return false;
    const BufferFacts& facts = directory.buffers[index_of(*id)];
    const auto node = id_at<NodeId>(nodes[member]);
    return windows_too ? !facts.is_mapped_on(node) : facts.node != node;
  };
  if (const auto member =
          builder_.sure_failure(std::max(nodes.size(), address.base.lanes.size()), true, is_foreign)) {
    expr.fail(fmt::format(
        "a thread on node {} can reach {} only as the 'remote' of a request",
        directory.node_name(id_at<NodeId>(nodes[*member])),
        directory.full_name(directory.layout.buffers[index_of(buffer(*member).value_or(BufferId{}))])));
  }
  return address;
}

Value Evaluator::local_address(const Expr& expr) { return own_address(expr, false); }
Value Evaluator::cpu_address(const Expr& expr) { return own_address(expr, true); }

Value Evaluator::remote_address(const Expr& expr, const Value& qp) {
  remote_qp_ = &qp;
  Value address = typed(expr, Type::address);
  remote_qp_ = nullptr;
  return address;
}

Term Evaluator::size_of(const Value& buffer, const Expr& blamed) {
  return builder_.query(Query::buffer_size, FamilyId::none, {buffer.base}, blamed);
}

std::optional<Value> Evaluator::function(const Expr& expr) {
  const std::string_view called = expr.name;
  const std::span<const Expr> arguments = expr.arguments();
  if (called == "filled") return filled(expr);
  for (const auto& [name, size] : load_sizes) {
    if (called == name) return load(expr, size);
  }
  if (called == "min" || called == "max") {
    require_arguments(expr, 2);
    const Operator op = called == "min" ? Operator::min : Operator::max;
    const Value left = value(arguments[0]);
    const Value right = value(arguments[1]);
    return Value{builder_.binary(op, left.term, right.term), result_type(op, left.type, right.type)};
  }
  if (called == "peer") {
    require_arguments(expr, 1);
    const Value qp = typed(arguments[0], Type::qp);
    return Value{.term = builder_.query(Query::peer, FamilyId::none, {qp.term}, expr), .type = Type::qp};
  }
  if (called != "acquire") return std::nullopt;
  require_arguments(expr, 1);
  const MemoryOrder outer = std::exchange(load_order_, MemoryOrder::acquire);
  Value result = value(arguments[0]);
  load_order_ = outer;
  return result;
}

Value Evaluator::load(const Expr& expr, std::int64_t size) {
  require_arguments(expr, 1);
  const Value at = cpu_address(expr.arguments()[0]);
  Value loaded{builder_.emit_for_value({Op::load, static_cast<std::uint8_t>(load_order_)},
                                       {at.term, at.base, size, builder_.copy(0), builder_.copy(0)})};
  witness(expr, loaded, true);
  return loaded;
}

Value Evaluator::filled(const Expr& expr) {
  require_arguments(expr, 3);
  const Value* const remote_qp = std::exchange(remote_qp_, nullptr);
  const Value at = cpu_address(expr.arguments()[0]);
  const Term size = bounded(expr.arguments()[1], "the size", 0, INT64_MAX);
  const Term byte = typed(expr.arguments()[2], Type::number).term;
  remote_qp_ = remote_qp;
  const auto compare = [&] {
    return Value{builder_.emit_for_value({Op::compare}, {at.term, at.base, size, builder_.copy(0), byte}),
                 Type::number};
  };
  if (size.is_constant() && size.lanes.all()) return compare();

  return builder_.select(size, compare, [&] { return Value{1, Type::number}; });
}

std::size_t Evaluator::word(const Expr& expr, std::string_view what, const files::Names& words) {
  if (expr.kind != Expr::Kind::conditional) {
    const auto found = std::ranges::find(words, expr.text);
    if (found == words.end()) expr.fail(files::unknown_name(what, expr.text, words));
    return found - words.begin();
  }
  const auto holds = truth(expr.parts[1]).uniform();
  if (!holds) expr.parts[1].fail("the condition that picks a word must depend on parameters alone");
  const std::size_t first = word(expr.parts[0], what, words);
  const std::size_t second = word(expr.parts[2], what, words);
  return *holds != 0 ? first : second;
}

void Evaluator::witness(const Expr& expr, const Value& value, bool is_computed) {
  if (witnesses_ == nullptr || value.type == Type::address) return;
  std::vector<Note::Label>& labels = witnesses_->labels;
  const auto is_same = [&](const Note::Label& label) { return label.text == expr.text; };
  if (!is_computed && std::ranges::any_of(labels, is_same)) return;
  world_.count_text(expr.text.size());
  labels.push_back({std::string(expr.text), value.type});
  witnesses_->terms.push_back(value.term);
  if (is_computed) witnesses_->computed.push_back(value.term);
}

void Evaluator::assertion(const Expr& expr) {
  Witnesses witnesses;
  witnesses_ = &witnesses;
  const std::uint32_t start = builder_.position();
  builder_.emit({Op::unset});
  const Term holds = condition(expr);
  witnesses_ = nullptr;
  builder_.set_outputs(start, witnesses.computed);

  const std::uint32_t note = builder_.add_note({expr.formula->text(), std::move(witnesses.labels)});
  witnesses.terms.insert(witnesses.terms.begin(), holds);
  builder_.emit({.op = Op::check, .extra = note}, witnesses.terms);
}

}  // namespace verbcheck::harness
