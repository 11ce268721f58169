#include "harness/compiler/expression.hpp"

#include <fmt/core.h>

#include <cmath>

#include "files/ascii.hpp"
#include "files/quantity.hpp"
#include "harness/limits.hpp"

namespace verbcheck::harness {
namespace {

struct Symbol {
  std::string_view text;
  Operator op;
  int strength;
};

// Longer symbols come before those that they begin with.
constexpr Symbol symbols[] = {
    {"<<", Operator::shift_left, 6}, {">>", Operator::shift_right, 6}, {"==", Operator::equal, 4},
    {"!=", Operator::not_equal, 4},  {"<=", Operator::less_equal, 5},  {">=", Operator::greater_equal, 5},
    {"<", Operator::less, 5},        {">", Operator::greater, 5},      {"|", Operator::bit_or, 1},
    {"^", Operator::bit_xor, 2},     {"&", Operator::bit_and, 3},      {"+", Operator::add, 7},
    {"-", Operator::subtract, 7},    {"*", Operator::multiply, 8},     {"/", Operator::divide, 8},
    {"%", Operator::remainder, 8}};

constexpr std::pair<std::string_view, std::string_view> foreign_symbols[] = {
    {"&&", "write 'and' for '&&'"},
    {"||", "write 'or' for '||'"},
    {"!", "write 'not' for '!'"},
    {"=", "write '==' to compare"},
    {"[", "expressions use no brackets: write 'buffer + offset' or 'group(index)'"},
    {"?", "write 'A if CONDITION else B'"}};

using files::is_blank;
using files::is_digit;

bool begins_word(char c) { return files::is_letter(c) || c == '_' || !files::is_ascii(c); }
bool is_word_part(char c) { return begins_word(c) || is_digit(c); }

bool is_keyword(std::string_view word) {
  return word == "and" || word == "or" || word == "not" || word == "if" || word == "else";
}

std::optional<bool> truth_of(std::string_view word) {
  if (word == "true" || word == "True" || word == "TRUE") return true;
  if (word == "false" || word == "False" || word == "FALSE") return false;
  return std::nullopt;
}

double parse_picoseconds(std::string_view text, const files::Place& place) {
  return files::parse_time(text, place).count() * picoseconds_per_ns;
}

class Parser {
 public:
  Parser(const Formula& formula, Edition edition)
      : formula_(formula), edition_(edition), text_(formula.text()) {}

  Expr whole() {
    Expr expr = conditional();
    if (skip_spaces() < text_.size()) unexpected("an operator");
    return expr;
  }

 private:
  char at(std::size_t offset) const { return offset < text_.size() ? text_[offset] : '\0'; }

  std::size_t end_of(std::size_t offset, bool (*belongs)(char)) const {
    while (belongs(at(offset))) ++offset;
    return offset;
  }

  std::string_view word_at(std::size_t offset) const {
    return text_.substr(offset, end_of(offset, is_word_part) - offset);
  }

  std::size_t skip_spaces() { return next_ = end_of(next_, is_blank); }
  void advance(std::size_t length) { taken_ = next_ += length; }

  bool take(char symbol) {
    if (at(skip_spaces()) != symbol) return false;
    advance(1);
    return true;
  }

  bool take(std::string_view keyword) {
    if (word_at(skip_spaces()) != keyword) return false;
    advance(keyword.size());
    return true;
  }

  files::Place place(std::size_t offset) const { return formula_.place_of(text_.data() + offset); }
  [[noreturn]] void fail(const std::string& cause) const { throw files::InputError(place(next_), cause); }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    const std::string_view rest = text_.substr(next_);
    for (const auto& [symbol, advice] : foreign_symbols) {
      if (rest.starts_with(symbol)) fail(std::string(advice));
    }
    if (rest.empty()) fail(fmt::format("expected {} at the end of {}", wanted, files::in_quotes(text_)));
    fail(fmt::format("expected {}, but found {}", wanted, files::in_quotes(rest)));
  }

  // Of what has been taken since `start`.
  template <class... Parts>
  Expr make(Expr::Kind kind, std::size_t start, Parts&&... parts) {
    if (++term_count_ > limits::expression_terms) {
      fail(fmt::format("an expression may have at most {} terms", limits::expression_terms));
    }
    Expr expr{.kind = kind, .text = text_.substr(start, taken_ - start), .formula = &formula_};
    expr.parts.reserve(sizeof...(parts));
    (expr.parts.push_back(std::forward<Parts>(parts)), ...);
    return expr;
  }

  Expr nested(Expr (Parser::*rule)()) {
    if (++depth_ > limits::expression_depth) {
      fail(fmt::format("an expression may nest at most {} deep", limits::expression_depth));
    }
    Expr expr = (this->*rule)();
    --depth_;
    return expr;
  }

  Expr conditional() {
    const std::size_t start = skip_spaces();
    Expr first = disjunction();
    if (!take("if")) return first;
    Expr condition = disjunction();
    if (!take("else")) unexpected("'else'");
    Expr second = nested(&Parser::conditional);
    return make(Expr::Kind::conditional, start, std::move(first), std::move(condition), std::move(second));
  }

  Expr series(std::string_view keyword, Expr::Kind kind, Expr (Parser::*rule)()) {
    const std::size_t start = skip_spaces();
    Expr left = (this->*rule)();
    while (take(keyword)) {
      Expr right = (this->*rule)();
      left = make(kind, start, std::move(left), std::move(right));
    }
    return left;
  }

  Expr disjunction() { return series("or", Expr::Kind::logical_or, &Parser::conjunction); }
  Expr conjunction() { return series("and", Expr::Kind::logical_and, &Parser::negation); }

  Expr negation() {
    const std::size_t start = skip_spaces();
    if (!take("not")) return binary(1);
    Expr operand = nested(&Parser::negation);
    return make(Expr::Kind::logical_not, start, std::move(operand));
  }

  const Symbol* next_symbol() {
    const std::string_view rest = text_.substr(skip_spaces());
    if (rest.empty() || rest.starts_with("&&") || rest.starts_with("||")) return nullptr;
    for (const Symbol& symbol : symbols) {
      if (rest.front() == symbol.text.front() && rest.starts_with(symbol.text)) return &symbol;
    }
    return nullptr;
  }

  Expr binary(int least_strength) {
    const std::size_t start = skip_spaces();
    Expr left = unary();
    const Symbol* last = nullptr;
    std::size_t bound = 0;  // Where the right side of `last` begins.
    for (;;) {
      const Symbol* symbol = next_symbol();
      if (symbol == nullptr || symbol->strength < least_strength) return left;
      const bool chains = edition_ == Edition::first ? is_ordering(symbol->op) : is_comparison(symbol->op);
      if (chains && last != nullptr && last->strength == symbol->strength) {
        Expr link = next_link(*symbol, bound);
        left = make(Expr::Kind::logical_and, start, std::move(left), std::move(link));
        continue;
      }
      advance(symbol->text.size());
      last = symbol;
      bound = skip_spaces();
      Expr right = binary(symbol->strength + 1);
      left = make(Expr::Kind::binary, start, std::move(left), std::move(right));
      left.op = symbol->op;
      for (const Expr& part : left.parts) {
        // An `and` at this level comes from a chain of comparisons.
        const bool compares = part.kind == Expr::Kind::logical_and ||
                              (part.kind == Expr::Kind::binary && is_comparison(part.op));
        if (is_bitwise(left.op) && compares && !part.in_parentheses) {
          left.fail(fmt::format("mixing '{}' with a comparison needs parentheses, as in (a {} b) == c",
                                symbol->text, symbol->text));
        }
      }
    }
  }

  // The `x < 4` of `0 <= x < 4`, or the `b == c` of `a == b == c`. Read as in C, these would compare a truth.
  Expr next_link(const Symbol& symbol, std::size_t& bound) {
    const std::size_t start = next_ = bound;
    Expr left = binary(symbol.strength + 1);
    advance(symbol.text.size());
    bound = skip_spaces();
    Expr right = binary(symbol.strength + 1);
    Expr link = make(Expr::Kind::binary, start, std::move(left), std::move(right));
    link.op = symbol.op;
    return link;
  }

  Expr unary() {
    const std::size_t start = skip_spaces();
    if (!take('-')) return primary();
    Expr zero = make(Expr::Kind::literal, start);
    // The least integer has no positive form to negate.
    if (take("9223372036854775808")) {
      Expr least = make(Expr::Kind::literal, start);
      least.value = INT64_MIN;
      return least;
    }
    Expr operand = nested(&Parser::unary);
    Expr negative = make(Expr::Kind::binary, start, std::move(zero), std::move(operand));
    negative.op = Operator::subtract;
    return negative;
  }

  Expr primary() {
    const std::size_t start = skip_spaces();
    if (is_digit(at(start))) return quantity();
    Expr expr;
    if (take('(')) {
      expr = nested(&Parser::conditional);
      if (!take(')')) unexpected("')'");
      expr.in_parentheses = true;
    } else if (const auto truth = truth_of(word_at(start))) {
      advance(word_at(start).size());
      expr = make(Expr::Kind::literal, start);
      expr.value = *truth;
    } else {
      expr = name(start, {});
    }
    while (take('.')) {
      std::vector<Expr> owner;
      owner.push_back(std::move(expr));
      expr = name(start, std::move(owner));
    }
    return expr;
  }

  Expr name(std::size_t start, std::vector<Expr> parts) {
    const bool has_owner = !parts.empty();
    const std::string_view word = word_at(skip_spaces());
    if (!is_identifier(word)) unexpected(has_owner ? "a name" : "a number or a name");
    advance(word.size());
    const bool is_call = take('(');
    if (is_call && !take(')')) {
      do {
        parts.push_back(nested(&Parser::conditional));
      } while (take(','));

      if (!take(')')) unexpected("',' or ')'");
    }
    Expr expr = make(Expr::Kind::name, start);
    expr.name = word;
    expr.has_owner = has_owner;
    expr.is_call = is_call;
    expr.parts = std::move(parts);
    return expr;
  }

  std::size_t end_of_numeral(std::size_t start) const {
    if (at(start) == '0' && (at(start + 1) == 'x' || at(start + 1) == 'X'))
      return end_of(start, is_word_part);
    const std::size_t end = end_of(start, [](char c) { return is_digit(c) || c == '_' || c == '.'; });
    if (at(end) != 'e' && at(end) != 'E') return end;
    const std::size_t exponent = end + (at(end + 1) == '-' || at(end + 1) == '+' ? 2 : 1);
    return is_digit(at(exponent)) ? end_of(exponent, is_digit) : end;
  }

  // A time in picoseconds, or a rate in bits a second, as `read` gives it. A whole numeral is multiplied out,
  // since a double would lose its last digits.
  std::int64_t in_least_units(const Expr& literal, std::size_t start,
                              double (*read)(std::string_view, const files::Place&)) const {
    const files::Place at;
    const double value = read(literal.text, at);
    const std::string_view numeral = literal.text.substr(0, end_of_numeral(start) - start);
    if (numeral.find_first_not_of("0123456789_") == std::string_view::npos) {
      const std::int64_t unit =
          std::llround(read("1" + std::string(literal.text.substr(numeral.size())), at));
      std::int64_t exact = 0;
      if (!__builtin_mul_overflow(files::parse_integer(numeral, at), unit, &exact)) return exact;
    } else if (value < 0x1p63) {
      return std::llround(value);
    }
    throw files::InputError(at, "this value is too large");
  }

  Expr quantity() {
    const std::size_t start = next_;
    std::size_t end = end_of_numeral(start);
    const std::size_t unit_start = end_of(end, is_blank);
    std::string_view unit = word_at(unit_start);
    if (unit.empty() || !begins_word(unit[0]) || is_keyword(unit)) unit = {};
    if (!unit.empty()) end = unit_start + unit.size();
    const bool per_second = !unit.empty() && at(end) == '/' && word_at(end + 1) == "s";
    advance(end + (per_second ? 2 : 0) - start);

    Expr expr = make(Expr::Kind::literal, start);
    // Finding a line and column scans all the text before it, so it is done only for an error.
    try {
      read_value(expr, start, unit, per_second);
    } catch (const files::InputError& error) {
      throw files::InputError(place(start), error.cause);
    }
    return expr;
  }

  void read_value(Expr& expr, std::size_t start, std::string_view unit, bool per_second) const {
    if (per_second || unit.ends_with("bps") || unit.ends_with("Bps")) {
      expr.type = Type::rate;
      expr.value = in_least_units(expr, start, files::parse_bandwidth);
    } else if (files::time_unit(unit)) {
      expr.type = Type::time;
      expr.value = in_least_units(expr, start, parse_picoseconds);
    } else {
      expr.value = files::parse_integer(expr.text, {});
    }
  }

  const Formula& formula_;
  Edition edition_;
  std::string_view text_;
  std::size_t next_ = 0;
  std::size_t taken_ = 0;  // The end of the last token.
  std::size_t depth_ = 0;
  std::size_t term_count_ = 0;
};

}  // namespace

std::shared_ptr<const Expr> Expr::shared() const { return {formula->shared_from_this(), this}; }

void Expr::fail(const std::string& cause) const {
  throw files::InputError(formula->place_of(has_owner ? name.data() : text.data()), cause);
}

Formula::Formula(const files::YamlNode& node, Edition edition) : node_(node) {
  if (!node.is_scalar()) node.fail_expecting("an expression");
  text_ = node.text();
  root_ = Parser(*this, edition).whole();
}

Formula::Formula(std::string text, files::Place place, Edition edition)
    : text_(std::move(text)), place_(std::move(place)) {
  root_ = Parser(*this, edition).whole();
}

files::Place Formula::place_of(const char* at) const {
  return node_ ? node_->place_at(at - text_.data()) : place_;
}

bool is_identifier(std::string_view text) {
  return !text.empty() && begins_word(text[0]) && std::ranges::all_of(text, is_word_part) &&
         !is_keyword(text) && !truth_of(text);
}

}  // namespace verbcheck::harness
