// The kinds of step. Each file of steps lists its own.
#pragma once

#include "harness/compiler/scope.hpp"
#include "harness/form.hpp"

namespace verbcheck::harness {

class Step;

struct Verb {
  std::string_view name;
  std::string_view help;
  void (*compile)(Step&) = nullptr;
  std::string_view holds;        // What follows the verb, as in a Field, unless that is only `arguments`.
  std::vector<Field> arguments;  // The keys of a map that follows it. A scalar there stands for the first.
  std::vector<Field> beside;     // The keys that follow in the step itself.
  bool may_stand_alone = false;
  bool fits_in_chain = false;
  Storage as = Storage::variable;  // What its key `as` names.
};

std::vector<Verb> post_verbs();
std::vector<Verb> queue_verbs();
std::vector<Verb> cpu_verbs();
std::vector<Verb> control_verbs();

const std::vector<Verb>& all_verbs();
const Form& gather_form();

}  // namespace verbcheck::harness
