#include <fmt/core.h>

#include "harness/constants.hpp"
#include "harness/loader/declarations.hpp"

namespace verbcheck::harness {
namespace {

using files::YamlFields;
using files::YamlNode;

// "pass", and then the violation kinds.
Spellings verdicts() {
  static const files::Names names = [] {
    files::Names all = spellings(ViolationKind{});
    all.insert(all.begin(), "pass");
    return all;
  }();
  return names;
}

const Form& expectation_form() {
  static const Form form{
      "an expectation",
      {{"verdict", "text", "pass, or a violation kind that must be reachable", verdicts()},
       {"command", "text", "What to run (check)", spellings(Expectation::Command{})},
       {"profile", "text", "A name or a file"},
       {"set", "map of expression", "Other values of parameters"},
       {"assume", "list of text", "Guarantees to add", spellings(Guarantee{})},
       {"without", "list of text", "Guarantees to take away", spellings(Guarantee{})},
       {"seed", "expression", "The seed of a run"},
       {"random", "expression", "In place of a full search, so many seeded executions"},
       {"outcomes", "list of map of expression", "The exact set of outcomes"},
       {"allowed", "list of map of expression", "Parts of outcomes that must be reached"},
       {"forbidden", "list of map of expression", "Parts of outcomes that must not be reached"},
       {"measures", "map of the bounds of a measure", "Bounds on what a run measures"},
       {"time", "a bound", "Bounds on the time of a whole run"},
       {"bottleneck", "text", "Part of the name of a run's bottleneck"}}};
  return form;
}

const Form& measure_form() {
  static const Form form{"the bounds of a measure",
                         {{"latency", "a bound", "The mean latency"},
                          {"bandwidth", "a bound", "The bandwidth"},
                          {"message_rate", "a bound", "Messages a second"},
                          {"time", "a bound", "The time inside the region"}}};
  return form;
}

const Form& bound_form() {
  static const Form form{"a bound",
                         {{"min", "expression", "The least value"},
                          {"max", "expression", "The greatest"},
                          {"about", "expression", "In place of those, the value to be near"},
                          {"percent", "expression", "How near"}}};
  return form;
}

// Unlike an expression, a numeral may have a fraction.
double read_number(const YamlNode& node, const Constants& constants) {
  const bool is_numeral = node.text().find_first_not_of("0123456789.e") == std::string::npos;
  return is_numeral ? node.number() : static_cast<double>(constants.integer(node, 0));
}

double read_limit(const YamlNode& node, Metric metric, const Constants& constants) {
  if (metric == Metric::bandwidth) return static_cast<double>(constants.of_type(node, Type::rate));
  return metric == Metric::message_rate ? read_number(node, constants) : constants.time(node).count();
}

Bound read_bound(const YamlNode& node, std::optional<MeasureId> measure, Metric metric,
                 const Constants& constants) {
  const YamlFields fields = bound_form().read(node);
  Bound bound{.measure = measure, .metric = metric, .place = node.place()};
  if (const auto min = fields.optional("min")) bound.min = read_limit(*min, metric, constants);
  if (const auto max = fields.optional("max")) bound.max = read_limit(*max, metric, constants);
  if (fields.has("about") || fields.has("percent")) {
    if (bound.min || bound.max) node.fail("a bound takes 'about' or else 'min' and 'max', but not both");
    const double middle = read_limit(fields.required("about"), metric, constants);
    const double margin = middle * read_number(fields.required("percent"), constants) / 100;
    bound.min = middle - margin;
    bound.max = middle + margin;
  }
  if (!bound.min && !bound.max) node.fail("a bound needs 'min', 'max' or 'about'");
  if (bound.min && bound.max && *bound.min > *bound.max) node.fail("'min' is above 'max'");
  return bound;
}

void read_timing(const World& world, const YamlFields& fields, const Constants& constants,
                 Expectation& entry) {
  for (const std::string_view key : {"measures", "time", "bottleneck"}) {
    if (fields.has(key) && entry.command != Expectation::Command::run) {
      fields.required(key).fail(fmt::format("'{}' needs 'command: run'", key));
    }
  }
  if (const auto time = fields.optional("time"))
    entry.bounds.push_back(read_bound(*time, {}, Metric::time, constants));
  if (const auto bottleneck = fields.optional("bottleneck")) entry.bottleneck = bottleneck->text();
  const auto measures = fields.optional("measures");
  if (!measures) return;
  for (const auto& [name, bounds] : measures->entries()) {
    const auto measure = id_at<MeasureId>(name.one_of("measure", world.image.directory.layout.measures));
    measure_form().read(bounds);
    for (const auto& [metric, bound] : bounds.entries()) {
      entry.bounds.push_back(read_bound(bound, measure, metric.member<Metric>("metric"), constants));
    }
  }
}

PartialOutcome read_part(const YamlNode& node, const std::vector<std::string>& observed,
                         const Constants& constants) {
  if (observed.empty()) node.fail("the scenario has no 'observe', so it has no outcomes");
  if (node.entries().empty()) node.fail("an outcome needs at least one value");
  PartialOutcome part(observed.size());
  for (const auto& [name, value] : node.entries()) {
    part[name.one_of("observed name", observed)] = constants.of_type(value, Type::unknown);
  }
  return part;
}

std::vector<Outcome> read_outcomes(const YamlNode& list, const std::vector<std::string>& observed,
                                   const Constants& constants) {
  std::vector<Outcome> outcomes;
  for (const YamlNode& node : list.one_or_more()) {
    Outcome& outcome = outcomes.emplace_back();
    for (const std::optional<std::int64_t>& value : read_part(node, observed, constants)) {
      if (!value) node.fail(fmt::format("this outcome lacks '{}'", observed[outcome.size()]));
      outcome.push_back(*value);
    }
  }
  std::ranges::sort(outcomes);
  outcomes.erase(std::unique(outcomes.begin(), outcomes.end()), outcomes.end());
  return outcomes;
}

void read_results(World& world, const YamlFields& fields, const Constants& constants, Expectation& entry) {
  const std::vector<std::string>& observed = world.image.directory.layout.observed;
  if (const auto outcomes = fields.optional("outcomes"))
    entry.outcomes = read_outcomes(*outcomes, observed, constants);
  for (const auto& [key, parts] : {std::pair{"allowed", &entry.allowed}, {"forbidden", &entry.forbidden}}) {
    const auto list = fields.optional(key);
    if (!list) continue;
    for (const YamlNode& node : list->one_or_more()) {
      world.place = node;
      world.count_terms(observed.size());
      parts->push_back(read_part(node, observed, constants));
    }
  }
  if (const auto seed = fields.optional("seed")) entry.seed = constants.integer(*seed, 0);
  if (const auto random = fields.optional("random")) {
    if (entry.command != Expectation::Command::check) random->fail("'random' needs 'command: check'");
    entry.random = constants.integer(*random, 1);
  }
  read_timing(world, fields, constants, entry);
}

Expectation read_conditions(const YamlFields& fields) {
  Expectation entry{fields.node().place()};
  const std::size_t verdict = fields.required("verdict").one_of("verdict", verdicts());
  if (verdict != 0) entry.violation = id_at<ViolationKind>(verdict - 1);
  if (const auto command = fields.optional("command"))
    entry.command = command->member<Expectation::Command>("command");
  if (const auto profile = fields.optional("profile")) entry.profile = read_profile_name(*profile);
  if (const auto assume = fields.optional("assume")) entry.assume = assume->members<Guarantee>("guarantee");
  if (const auto without = fields.optional("without"))
    entry.without = without->members<Guarantee>("guarantee");
  if (const auto set = fields.optional("set")) {
    for (const auto& [name, value] : set->entries())
      entry.set.push_back({name.text(), value.text(), name.place()});
  }
  return entry;
}

}  // namespace

Spellings spellings(Metric) {
  static constexpr std::string_view names[] = {"latency", "bandwidth", "message_rate", "time"};
  return names;
}

Spellings spellings(Expectation::Command) {
  static constexpr std::string_view names[] = {"check", "run"};
  return names;
}

bool matches(const Outcome& outcome, const PartialOutcome& part) {
  return std::ranges::equal(outcome, part,
                            [](std::int64_t value, auto wanted) { return wanted.value_or(value) == value; });
}

std::vector<const Form*> expectation_forms() { return {&expectation_form(), &measure_form(), &bound_form()}; }

ProfileName read_profile_name(const YamlNode& node) { return {node.text(), node.place()}; }

// The numbers of an entry are worked out with the parameters as it sets them.
std::vector<Expectation> read_expectations(World& world, const Document& document, const Settings& settings) {
  std::vector<Expectation> entries;
  const auto list = document.find("expect");
  if (!list) return entries;
  world.objects.clear();
  const Scope scope;
  for (const YamlNode& node : list->one_or_more()) {
    const YamlFields fields = expectation_form().read(node);
    Expectation entry = read_conditions(fields);
    Settings all = settings;
    all.insert(all.end(), entry.set.begin(), entry.set.end());
    world.params.clear();
    declare_parameters(world, document, all);
    read_results(world, fields, Constants(world, scope), entry);
    entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace verbcheck::harness
