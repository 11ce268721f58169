// The parsed expressions of a scenario. Groups and procedures evaluate theirs many times, but most of a large
// file is compiled once, and keeping all its trees would take much of the time and memory of loading it.
#pragma once

#include <unordered_map>
#include <utility>

#include "harness/compiler/expression.hpp"

namespace verbcheck::harness {

class Formulas {
 public:
  // Formulas that are first parsed during this object's life are freed with it, unless it or an inner
  // Lifetime has `are_kept`. A long formula that a YAML alias uses again is kept too.
  class Lifetime {
   public:
    Lifetime(Formulas& formulas, bool are_kept)
        : formulas_(formulas), outer_(std::exchange(formulas.passing_, are_kept ? nullptr : &keys_)) {}
    Lifetime(const Lifetime&) = delete;
    Lifetime& operator=(const Lifetime&) = delete;

    ~Lifetime() {
      formulas_.passing_ = outer_;
      for (const std::string* key : keys_) formulas_.drop(key);
    }

   private:
    Formulas& formulas_;
    std::vector<const std::string*> keys_;
    std::vector<const std::string*>* outer_;
  };

  const Expr& parse(const files::YamlNode& node) {
    if (!node.is_scalar()) node.fail_expecting("an expression");
    const auto [entry, is_new] = by_text_.try_emplace(&node.text());
    if (is_new && passing_ != nullptr) passing_->push_back(&node.text());
    if (!entry->second) entry->second = std::make_shared<const Formula>(node, edition);
    return entry->second->root();
  }

  Edition edition = Edition::current;

 private:
  static constexpr std::size_t cheap_to_parse = 16;  // Bytes.

  void drop(const std::string* text) {
    if (text->size() <= cheap_to_parse) {
      by_text_.erase(text);
    } else {
      by_text_[text].reset();
    }
  }

  std::unordered_map<const std::string*, std::shared_ptr<const Formula>> by_text_;
  std::vector<const std::string*>* passing_ = nullptr;
};

}  // namespace verbcheck::harness
