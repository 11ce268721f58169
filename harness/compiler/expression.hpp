// The syntax of expressions.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "files/yaml.hpp"
#include "harness/edition.hpp"
#include "harness/interpreter/arithmetic.hpp"
#include "harness/interpreter/values.hpp"

namespace verbcheck::harness {

class Formula;

struct Expr {
  enum class Kind : std::uint8_t {
    literal,
    name,  // With its owner, if it has one, and then its arguments: `b.ring`, `lanes(i).send`, `min(a, b)`.
    binary,
    logical_not,
    logical_and,
    logical_or,
    conditional,  // Then, condition, else.
  };

  Kind kind{};
  Operator op{};
  Type type = Type::number;
  bool has_owner = false;
  bool is_call = false;
  bool in_parentheses = false;
  std::int64_t value = 0;
  std::string_view name;
  std::string_view text;
  std::vector<Expr> parts;
  const Formula* formula = nullptr;

  bool is_bare_name() const { return kind == Kind::name && !has_owner && !is_call; }
  const Expr& owner() const { return parts.front(); }
  std::span<const Expr> arguments() const { return std::span(parts).subspan(has_owner ? 1 : 0); }

  // Keeps its formula, which Formulas must have parsed.
  std::shared_ptr<const Expr> shared() const;

  // At its start; for a name with an owner, at the name.
  [[noreturn]] void fail(const std::string& cause) const;
};

// An expression with the text that its tree points into.
class Formula : public std::enable_shared_from_this<Formula> {
 public:
  Formula(const files::YamlNode& node, Edition edition);
  Formula(std::string text, files::Place place, Edition edition);
  Formula(const Formula&) = delete;
  Formula& operator=(const Formula&) = delete;

  const Expr& root() const { return root_; }
  const std::string& text() const { return text_; }
  files::Place place_of(const char* at) const;

 private:
  std::string text_;
  std::optional<files::YamlNode> node_;
  files::Place place_;
  Expr root_;
};

// Whether an expression can name it.
bool is_identifier(std::string_view text);

}  // namespace verbcheck::harness
