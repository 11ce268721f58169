// One expression. The loader folds constants and the interpreter computes the rest, so the two must agree.
#include "harness/compiler/expression.hpp"

#include <set>

#include "files/escape.hpp"
#include "fuzz/own_files.hpp"

namespace verbcheck::fuzz {
namespace {

harness::Scenario load_text(const std::string& text, const harness::Settings& settings = {}) {
  return harness::load_scenario(std::vector{files::decode_text("fuzz.yaml", "version: 1\n" + text)},
                                settings);
}

harness::Parameter as_constant(const std::string& expression) {
  return load_text(
             "params: {i: 3, n: -7, size: 0, result: 0}\nnodes: {a: }\nthreads: {t: {node: a, steps: []}}",
             {{"result", expression}})
      .params.back();
}

// With the same names as variables, and with a name of every other kind in reach.
harness::Scenario as_step(const std::string& expression) {
  return load_text(R"(nodes: {a: {buffers: {data: 64, ring: {count: 2, size: 8}}}, b: {buffers: {flag: 8}}}
connections: {ab: {between: [a, b]}, lanes: {count: 2, between: [a, b]}}
observe: {result: t.result}
threads: {t: {node: a, steps: [{set: {i: 3, n: -7, size: 0}}, {if: size, then: [{poll: {cq: ab.send, as: wc}}]},
  {set: {result: )" +
                   files::yaml_scalar(expression) + "}}]}}");
}

struct NoMemory : FinalMemory {
  std::uint64_t load(Address, ByteCount) override { throw std::logic_error("a constant loads nothing"); }
  bool filled(Address at, ByteCount size, std::uint8_t) override { return load(at, size) != 0; }
};

bool run_expression(std::string_view bytes) {
  const auto text = unless_refused([&] {
    return harness::Formula(files::decode_text("--set", bytes).text, {"--set"}, harness::Edition::current)
        .text();
  });
  if (!text) return false;
  const auto constant = unless_refused([&] { return as_constant(*text); });
  const auto step = unless_refused([&] { return as_step(*text); });
  if (constant) require(as_constant(constant->text) == *constant, "a parameter's text gives its value again");
  if (!step) return true;
  const ThreadState end[] = {step->program->start(ThreadId{}, nullptr)};
  if (!constant) return true;
  require(end[0].ended(), "what has a value as a constant has one at run time");
  NoMemory memory;
  require(step->program->finish(end, memory) == Outcome{constant->value},
          "an expression has the same value as a constant and at run time");
  return true;
}

void collect_expressions(const files::YamlNode& node, std::set<std::string>& found) {
  if (node.is_list()) {
    for (const files::YamlNode& item : node.items()) collect_expressions(item, found);
  } else if (node.is_map()) {
    for (const files::YamlEntry& entry : node.entries()) collect_expressions(entry.value, found);
  } else if (node.is_scalar() && !harness::is_identifier(node.text())) {
    if (unless_refused([&] { return harness::Formula(node, harness::Edition::current).text(); }))
      found.insert(node.text());
  }
}

Inputs expression_seeds() {
  std::set<std::string> found{"min(i, n) << 2 >> 1 | n",
                              "(i ^ n & 0xff) % -i if not size or i / size else 2us",
                              "max(100Gb/s, 1.5 GB/s) != n * 4 KiB and i >= n", "u8(ring(i - 2) + wc.imm)",
                              "acquire(u32(data)) <= peer(lanes(i % 2)).flag - b.flag"};
  for (const harness::Scenario& scenario : own_scenarios()) {
    collect_expressions(files::parse_yaml(scenario.sources.front()), found);
  }
  return {found.begin(), found.end()};
}

}  // namespace

const Target expression_target{"expression", run_expression, expression_seeds};

}  // namespace verbcheck::fuzz
