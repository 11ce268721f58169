// Declarations, and what loading refuses.
#include "support.hpp"
#include "support/scratch.hpp"

namespace verbcheck::tests {
namespace {

const std::string one_thread = "threads: {t: {node: a, steps: []}}\n";
const std::string two_nodes = "nodes: {a: {}, b: {}}\n" + one_thread;

using Refusals = std::vector<std::pair<std::string, std::string>>;

std::string refusal_of(const std::string& text) {
  return error_of([&] { load(text); });
}

template <class Wanted>
std::vector<Wanted> set_up(const harness::Scenario& scenario) {
  std::vector<Wanted> found;
  for (const SetupStep& step : scenario.program->layout().setup) {
    if (const auto* operation = std::get_if<Wanted>(&step.operation)) found.push_back(*operation);
  }
  return found;
}

BOOST_AUTO_TEST_SUITE(refusals)

BOOST_AUTO_TEST_CASE(a_mistake_in_a_step_has_its_place_and_the_nearest_spelling) {
  const Refusals cases = {
      {"{wirte: {qp: ab}}", "8:2: unknown step 'wirte'; did you mean 'write'?"},
      {"{send: {qp: ab, locl: x}}", "8:17: unknown key 'locl' in send; did you mean 'local'?"},
      {"{send: {qp: lane(0)}}", "8:13: unknown name 'lane'; did you mean 'lanes'?"},
      {"{set: {count: 1}}, {assert: 1 + cuont}",
       "8:33: unknown name 'cuont': nothing declares or sets it; did you mean 'count'?"},
      {"{poll: ab.sned}", "8:11: unknown CQ 'sned'; did you mean 'send'?"},
      {"{poll: {cq: main, as: wc}}, {assert: wc.okk}", "8:41: unknown field 'okk'; did you mean 'ok'?"},
      {"{repeat: 2, od: []}", "8:13: unknown key 'od' beside 'repeat'; did you mean 'do'?"},
      {"{if: off, then: [{set: {v: u8(far)}}]}", "8:31: node a has no buffer 'far'"},
      {"{write: {qp: ab, value: 1, remote: y}}", "8:36: node b has no buffer 'y'"},
      {"{set: {v: 1 / off}}", "8:11: division by zero"},
  };
  for (const auto& [steps, message] : cases)
    BOOST_TEST(contains(refusal_of(with_steps(steps)), "s.yaml:" + message));
}

BOOST_AUTO_TEST_CASE(slips_that_would_pass_silently) {
  const Refusals cases = {
      {"{await: x}", "'x' is an address, used as a condition; did you mean 'u64(x)'?"},
      {"{if: not x + 8, then: []}", "used as a condition"},
      {"{await: y == 1}", "'y' is an address, used as a number"},
      {"{repeat: 2, as: i, do: [{await: y > i}]}", "'y' is an address, used as a number"},
      {"{repeat: 2, as: i, do: [{await: i - y < 2}]}", "'y' is an address, used as a number"},
      {"{await: u64(x) != y}", "'y' is an address, used as a number"},
      {"{if: success, then: []}", "nothing sets 'success'"},
      {"{set: {n: 1}}", "the variable 'n' shares its name with a parameter"},
      {"{repeat: 2, as: far, do: []}", "the variable 'far' shares its name with a buffer"},
      {"{set: {v: u8(b.x)}}", "a thread on node a can reach b.x only as the 'remote'"},
      {"{fill: {at: b.far + 1, size: 1, byte: 1}}", "can reach b.far only"},
      {"{send: {qp: ab, local: b.far}}", "can reach b.far only"},
      {"{assert: 1 <= n < n & 1}", "mixing '&' with a comparison needs parentheses"},
      {"{assert: n & 1 == 1}", "mixing '&' with a comparison needs parentheses"},
      {"{set: {v: min(1, 2)}}", "in quotes"},
      {"{send: {qp: ab, value: max(1, 2), id: 1}}", "in quotes"},
      {"{assert: filled(x, 8, 1)}", "in quotes"},
      {"{compute: 100}", "give it a unit"},
      {"{send: {qp: ab, local: x + 8}}", "needs a 'size'"},
      {"{send: {qp: ab, size: 8}}", "'size' needs 'local' or 'value'"},
      {"{send: {qp: ab, local: x, value: 1}}", "but not both"},
      {"{recv: {qp: ab, signaled: false}}", "always signaled"},
      {"{signal: s, poll: main}", "needs a '-' before it"},
      {"{poll: main, as: wc}", "belongs inside 'poll: {...}'"},
      {"{poll: {cq: main, as: v}}, {set: {v: 1}}", "another kind of thing"},
  };
  for (const auto& [steps, message] : cases) BOOST_TEST(contains(refusal_of(with_steps(steps)), message));
}

BOOST_AUTO_TEST_CASE(an_address_in_a_variable_is_no_condition_unless_it_may_be_null) {
  const std::string maybe = "{choose: {c: 2}}, {if: c, then: [{set: {p: x}}]}, ";
  const Refusals cases = {
      {"{set: {p: x}}, {await: p}",
       "8:24: 'p' holds an address, and this await loads nothing; did you mean 'u64(p)'?"},
      {maybe + "{await: p != 0}", "this await loads nothing"},
      {"{set: {p: x + 8}}, {repeat: 2, do: [{if: not p, then: []}]}", "'p' always holds an address here"},
      {"{set: {p: x}}, {assert: 1 == p}", "'p' always holds an address here"},
      {maybe + "{if: p, then: []}, {await: p and u64(p) == 1}", "no error"},
      {"{set: {p: x}}, {while: p, do: [{set: {p: u64(p)}}]}", "no error"},
      {"{set: {p: x}}, {assert: p == x}, {if: off, then: [{await: p}]}", "no error"},
      {"{set: {p: x if off else 0}}, {if: p, then: []}", "no error"},
  };
  for (const auto& [steps, message] : cases) BOOST_TEST(contains(refusal_of(with_steps(steps)), message));
}

BOOST_AUTO_TEST_CASE(a_size_or_count_must_not_overflow) {
  const auto scenario = [](const std::string& buffer, const std::string& step) {
    return "params: {big: 1 << 62, wrapped: big * 4, small: wrapped + 8, ones: 0xffffffffffffffff}\n"
           "nodes: {a: {buffers: {x: " +
           buffer + "}}}\nconnections: {q: {between: [a, a]}}\nthreads: {t: {node: a, steps: [" + step +
           "]}}\n";
  };
  for (const std::string amount : {"big * 4 + 8", "small", "(big << 2) + 8", "big + big + big + big + 8",
                                   "ones + 9", "small if big else 8", "4 if wrapped else 8", "small & 8"}) {
    for (const std::string& buffer : {amount, "{size: " + amount + "}", "{size: 8, count: " + amount + "}"})
      BOOST_TEST(contains(refusal_of(scenario(buffer, "")), "overflows"));
    for (const std::string& step :
         {"{repeat: " + amount + ", do: []}", "{fill: {at: x, byte: 1, size: " + amount + "}}",
          "{poll: {cq: q.send, count: " + amount + "}}", "{choose: {v: " + amount + "}}",
          "{send: {qp: q, gather: {at: x, size: 1, count: " + amount + "}}}"})
      BOOST_TEST(contains(refusal_of(scenario("8", step)), "overflows"));
  }
  BOOST_TEST(contains(refusal_of(scenario("8", "{repeat: ones, do: []}")), "overflows"));
  BOOST_CHECK_NO_THROW(load(scenario("{size: 8 if big else small, value: wrapped, fill: small}",
                                     "{store: {at: x, value: small, size: ones & 8}}, "
                                     "{if: 0, then: [{repeat: small, do: []}]}")));
}

BOOST_AUTO_TEST_CASE(an_immediate_must_fit_in_32_bits) {
  BOOST_TEST(refusal_of(with_steps("{send: {qp: ab, imm: 1 << 32}}")) ==
             "s.yaml:8:22: imm, which has 32 bits, is 4294967296, but must be at most 4294967295");
  for (const std::string all_ones : {"-1", "0xffffffff"}) {
    const Driver driver(with_steps("{set: {v: " + all_ones + "}}, {send: {qp: ab, imm: v}}"));
    BOOST_TEST(std::get<op::PostSend>(driver.next()).request.immediate == 0xffffffffU);
  }
  const Driver driver(with_steps("{set: {v: 1 << 32}}, {send: {qp: ab, imm: v}}"));
  BOOST_TEST(contains(error_of([&] { driver.next(); }), "imm, which has 32 bits, is 4294967296"));
}

BOOST_AUTO_TEST_CASE(a_wait_that_nothing_can_end_says_so) {
  const auto text_of = [](const std::string& others) {
    const Driver driver(with_steps("{wait_signal: done}, " + others));
    return driver.program.where(driver.program.site({}, driver.state)).text;
  };
  BOOST_TEST(text_of("{signal: done}") == "wait_signal done");
  BOOST_TEST(text_of("{signal: dnoe}") == "wait_signal done (nothing signals it; did you mean 'dnoe'?)");
  BOOST_TEST(text_of("{if: off, then: [{signal: done}]}") == "wait_signal done (nothing signals it)");
}

BOOST_AUTO_TEST_CASE(a_character_that_only_looks_plain_is_named) {
  const Refusals cases = {
      {"{await: u64(x)\u00a0== 1}",
       "found '\\u00a0== 1' (column 15 holds a no-break space; type a plain one)"},
      {"{poll:\u00a0main}", "column 7 holds a no-break space"},
      {"{poll: main\u200b}", "column 12 holds a zero-width space; delete it"},
      {"{assert: \u201cn\u201d}", "column 10 holds a curly quote"},
      {"{assert: n \u2013 1}", "column 12 holds a typographic dash; type '-'"},
  };
  for (const auto& [steps, message] : cases) BOOST_TEST(contains(refusal_of(with_steps(steps)), message));
  BOOST_TEST(refusal_of("nodes: 3  # \u201cthree\u201d").ends_with("but found '3'"));
}

BOOST_AUTO_TEST_CASE(a_long_name_cannot_be_multiplied_without_limit) {
  BOOST_TEST(contains(refusal_of("nodes:\n  ? " + std::string(100'000, 'n') + "\n  : {count: 190000}"),
                      "the limit is 64,000,000 bytes of names"));
}

BOOST_AUTO_TEST_CASE(wrong_types_and_shapes) {
  const Refusals cases = {
      {"{poll: ab}", "expected a CQ, but 'ab' is a queue pair; add '.send' or '.recv'"},
      {"{send: {qp: 1}}", "expected a queue pair"},
      {"{send: {qp: lanes}}", "pick a member, as in 'lanes(0)'"},
      {"{send: {qp: lanes(2)}}", "there is no lanes(2)"},
      {"{read: {qp: ab, local: x}}", "'read' needs the key 'remote'"},
      {"{store: {at: 64, value: 1}}", "expected an address"},
      {"{store: {at: x, value: 1, size: 9}}", "size is 9, but must be at most 8"},
      {"{choose: {v: 0}}", "must be at least 1"},
      {"{await: [1]}", "expected an expression"},
      {"{await: 'n && 1'}", "write 'and'"},
      {"{await: n = 1}", "write '=='"},
      {"{await: n +}", "expected a number or a name"},
      {"{set: {v: 4KB}}", "4KiB"},
      {"{set: {v: 010}}", "010"},
      {"{set: {v: 99999999999999999999}}", "s.yaml:8:11"},
      {"{else: []}", "no step of its own"},
      {"break", "must be inside"},
      {"{chain: ab, do: [{poll: main}]}", "a chain cannot hold 'poll'"},
      {"{repeat: 2, do: [{chain: ab, do: [break]}]}", "must be inside"},
      {"poll", "needs a value"},
      {"[]", "expected a step"},
  };
  for (const auto& [steps, message] : cases) BOOST_TEST(contains(refusal_of(with_steps(steps)), message));
}

BOOST_AUTO_TEST_CASE(mistakes_in_declarations) {
  const Refusals cases = {
      {"node: {}", "did you mean 'nodes'?"},
      {"nodes: {a: {}}", "no threads"},
      {"params: {p: q, q: 1}", "unknown name 'q'"},
      {"params: {p: 1}\nnodes: {a: {buffers: {p: 8}}}", "the buffer 'p' shares its name with a parameter"},
      {"nodes: {a: {buffers: {p: -8}}}", "must be at least 0"},
      {"nodes: {a: {buffers: {p: 1 << 62}}}", "must be at most"},
      {"nodes: {a: {buffers: {p: 8, q: u64(p)}}}", "is not a constant"},
      {"nodes: {a: {buffers: {my-data: 8}}}", "cannot name a buffer"},
      {"nodes: {a: {cpu: amr}}", "did you mean 'arm'?"},
      {two_nodes + "connections: {ab: {between: [a, c]}}", "unknown node 'c'"},
      {two_nodes + "connections: {ab: {between: [a]}}", "expected two nodes"},
      {two_nodes + "connections: {ab: {between: [a, b], c: {}}}", "unknown key 'c'"},
      {two_nodes + "connections: {ab: {between: [a, b], a: {send_dept: 1}}}", "did you mean 'send_depth'?"},
      {two_nodes + "connections: {ab: {between: [a, b], rnr_retry: 8}}", "must be at most 7"},
      {two_nodes + "connections: {ab: {between: [a, b], nic: 1}}", "'nics' of node a is 1"},
      {two_nodes + "connections: {ab: {between: [a, b], b: {service: uc}}}", "the same service"},
      {two_nodes + "connections: {ab: {between: [a, b], b: {state: absent}}}", "cannot start connected"},
      {two_nodes + "allow: [deadlock]", "buffer-in-use or completion-error"},
      {two_nodes + "expect: [{verdict: dedlock}]", "did you mean 'deadlock'?"},
      {two_nodes + "expect: [{verdict: pass, time: {max: 1us}}]", "needs 'command: run'"},
      {with_steps("", "expect: [{verdict: pass, set: {cots: 1}}]"), "did you mean 'cost'?"},
      {with_steps("", "final: [u64(far) == 0]"), "as in 'b.far'"},
      {with_steps("{set: {seen: 1}}", "final: [seen]"), "did you mean 't.seen'?"},
      {with_steps("{set: {seen: 1}}", "final: [t.sen]"), "did you mean 'seen'?"},
      {with_steps("", "observe: {v: a.x}"), "is an address"},
      {with_steps("", "observe: {v: 1, w: 2}\nexpect: [{verdict: pass, outcomes: [{v: 1}]}]"), "lacks 'w'"},
      {with_steps("{call: f}", "procedures: {f: {steps: [{call: g}]}, g: {steps: [{call: f}]}}"),
       "f calls itself"},
      {with_steps("{call: f(1)}", "procedures: {f: {steps: []}}"), "f takes 0 arguments"},
      {with_steps("{set: {v: 1}}, {call: f}", "procedures: {f: {steps: [{assert: v}]}}"), "unknown name 'v'"},
  };
  for (const auto& [text, message] : cases) BOOST_TEST(contains(refusal_of(text), message));
}

BOOST_AUTO_TEST_CASE(limits) {
  std::string doubling = "procedures:\n  p0: {steps: [{set: {a1: u8(x), a2: 0}}]}\n";
  std::string deep = doubling;
  std::string variables;
  for (int i = 1; i < 2100; ++i) {
    const std::string call = "{call: p" + std::to_string(i - 1) + "}";
    if (i <= 40) doubling += "  p" + std::to_string(i) + ": {steps: [" + call + ", " + call + "]}\n";
    if (i <= 300) deep += "  p" + std::to_string(i) + ": {steps: [" + call + "]}\n";
    variables += "v" + std::to_string(i) + ": 0, ";
  }
  const Refusals cases = {
      {"params: {p: " + repeated("(", 5000) + "1}", "nest at most"},
      {"params: {p: " + repeated("1 + ", 5000) + "1}", "at most 1000 terms"},
      {"nodes: {a: {count: 2000000000}}", "too large"},
      {two_nodes + "connections: {c: {count: [2000000, 2000000], as: [i, j], where: i < j, between: [a, b]}}",
       "too large"},
      {with_steps("{call: p40}", doubling), "too large"},
      {doubling + "nodes: {a: {count: 3000, buffers: {x: 8}}}\nthreads: {t: {count: 3000, node: a(index), "
                  "steps: [{call: p40}]}}",
       "too large"},
      {"nodes: {a: {count: 9000, buffers: {x: {size: 8, rights: [" + repeated("none, ", 400) + "]}}}}",
       "too large"},
      {with_steps("{call: p300}", deep), "nest at most"},
      {with_steps("{set: {" + variables + "}}"), "at most 2048 variables"},
  };
  for (const auto& [text, message] : cases) BOOST_TEST(contains(refusal_of(text), message));
}

BOOST_AUTO_TEST_SUITE_END()
BOOST_AUTO_TEST_SUITE(declarations)

BOOST_AUTO_TEST_CASE(settings_replace_parameters_and_what_follows_from_them) {
  const std::string text = "params: {n: 2, size: n * 1KiB, cost: 720ns}\n" + two_nodes;
  const std::vector<harness::Parameter> expected{
      {"n", 4, "4"}, {"size", 4096, "4096"}, {"cost", 1100000, "1100ns"}};
  BOOST_CHECK(load(text, {{"n", "3"}, {"n", "2 + 2"}, harness::parse_setting("cost = 1.1us")}).params ==
              expected);
  BOOST_TEST(error_of([&] {
               load(text, {{"sise", "1"}});
             }) == "--set: unknown parameter 'sise'; did you mean 'size'?");
  BOOST_TEST(contains(error_of([] { harness::parse_setting("n"); }), "expected PARAM=VALUE"));
}

BOOST_AUTO_TEST_CASE(an_end_can_differ_from_the_other) {
  const harness::Scenario scenario =
      load("nodes: {a: {cqs: {main: {depth: 5}}}, b: {srqs: {pool: {depth: 9}}}}\n" + one_thread +
           "connections: {ab: {between: [a, b], send_depth: 3, a: {send_depth: 4, recv_cq: main}, b: {srq: "
           "pool}}}");
  const auto qps = set_up<op::CreateQp>(scenario);
  const auto cqs = set_up<op::CreateCq>(scenario);
  BOOST_CHECK(qps.at(0).spec == (QpSpec{.send_cq = CqId{1}, .recv_cq = CqId{0}, .send_depth = 4}));
  BOOST_CHECK(qps.at(1).spec ==
              (QpSpec{.send_cq = CqId{2}, .recv_cq = CqId{3}, .srq = SrqId{0}, .send_depth = 3}));
  BOOST_TEST((cqs.at(1).spec.depth == 4 && cqs.at(2).spec.depth == 3 && cqs.at(3).spec.depth == 9));
  BOOST_CHECK(set_up<op::Connect>(scenario) ==
              (std::vector<op::Connect>{{QpId{0}, QpId{1}}, {QpId{1}, QpId{0}}}));
}

BOOST_AUTO_TEST_CASE(things_can_start_absent_unconnected_or_unregistered) {
  const harness::Scenario scenario = load(
      "nodes: {a: {buffers: {p: {size: 8, registered: false}, q: {size: 8, rights: [remote-read, "
      "none]}}}}\n" +
      one_thread + "connections: {loop: {between: [a, a], state: created, second: {state: absent}}}");
  BOOST_TEST(set_up<op::CreateQp>(scenario).size() == 1);
  BOOST_TEST(set_up<op::Connect>(scenario).empty());
  BOOST_CHECK(set_up<op::Register>(scenario) ==
              (std::vector<op::Register>{{{{BufferId{1}}, 8, {Right::remote_read}}}}));
}

BOOST_AUTO_TEST_CASE(a_window_is_mapped_as_it_says) {
  Driver driver(
      "nodes: {a: {}, b: {buffers: {w: {size: 8, window: write-combining}}}}\n"
      "threads: {t: {node: a, steps: [{store: {at: b.w, value: 1}}]}}");
  BOOST_TEST(std::get<op::Store>(driver.next()).write_combining);
  BOOST_TEST(driver.may_access().combines_stores);
  BOOST_CHECK(driver.program.layout().features.at(0).feature == Feature::mapped_windows);
}

BOOST_AUTO_TEST_CASE(datagrams_may_be_lost_unless_the_scenario_says_otherwise) {
  const std::string text = two_nodes + "connections: {ab: {between: [a, b], service: ud}}\n";
  const auto plan = [](const std::string& scenario) { return load(scenario).program->layout().faults; };
  BOOST_TEST((plan(text).budget == 1 && plan(text).kinds == EnumSet{Fault::lost_datagram}));
  BOOST_TEST(plan(text + "faults: {budget: 0}").budget == 0);
  BOOST_TEST(plan(two_nodes).budget == 0);
  BOOST_CHECK(plan(text + "faults: {kinds: dead-peer, nodes: b}").mortal == std::vector{NodeId{1}});
}

BOOST_AUTO_TEST_CASE(each_thread_of_a_group_gets_its_own_names) {
  const std::string text =
      "nodes: {rank: {count: 3, buffers: {inbox: 8 * (index + 1)}}}\n"
      "connections: {mesh: {count: [3, 3], as: [i, j], where: i < j, between: [rank(i), rank(j)]}}\n"
      "threads: {w: {count: 3, as: me, node: rank(me), steps: [{if: me > 0, then: [\n"
      "  {write: {qp: 'mesh(me, me - 1)', local: inbox, remote: inbox}}]}, {barrier: all}]}}";
  const Driver first(text);
  const Driver last(text, ThreadId{2});
  const Layout& layout = last.program.layout();
  const auto post = std::get<op::PostSend>(last.next());
  BOOST_TEST(layout.qps.at(index_of(post.qp)).name == "mesh(1, 2)");
  BOOST_CHECK(layout.qps.at(index_of(post.qp)).node == NodeId{2});
  BOOST_CHECK(post.request == (SendRequest{.local = {{{BufferId{2}}, 24}}, .remote = {BufferId{1}}}));
  BOOST_TEST(first.may_access().posts.empty());
  BOOST_TEST(layout.barriers.at(0).parties.size() == 3);
}

BOOST_AUTO_TEST_CASE(what_is_left_out_can_be_named_where_it_is_switched_off) {
  const harness::Scenario scenario = load(
      "params: {more: 0}\n"
      "nodes: {a: {}, c: {count: more, buffers: {word: 8}}}\n"
      "connections: {ac: {count: more, between: [a, c(index)]}}\n"
      "threads:\n"
      "  t: {node: a, steps: [{if: more, then: [{write: {qp: ac(0), value: 1, remote: word}}]}]}\n"
      "  u: {count: more, node: c(index), steps: [{set: {seen: u64(word)}}, {poll: ac(index).recv}]}\n"
      "final: [not more or u(0).seen]");
  BOOST_TEST(scenario.program->layout().threads.size() == 1);
}

BOOST_AUTO_TEST_CASE(expectations_are_read_with_their_own_parameters) {
  const harness::Scenario scenario =
      load(with_steps("{measure: m, do: []}",
                      "observe: {v: 1, w: 2}\n"
                      "expect:\n"
                      "- {verdict: deadlock, set: {n: 5}, without: write-order, outcomes: [{v: n, w: 0}, {w: "
                      "9, v: 1}], forbidden: {w: 4}}\n"
                      "- {verdict: pass, command: run, seed: n, measures: {m: {latency: {max: cost}, "
                      "bandwidth: {about: 100Gb/s, percent: 2.5}}}}"));
  const harness::Expectation& check = scenario.expect.at(0);
  BOOST_CHECK(check.violation == ViolationKind::deadlock &&
              check.without == Guarantees{Guarantee::write_order});
  BOOST_CHECK(check.outcomes == (std::vector<Outcome>{{1, 9}, {5, 0}}));
  BOOST_TEST(
      (harness::matches({7, 4}, check.forbidden.at(0)) && !harness::matches({4, 7}, check.forbidden.at(0))));
  const harness::Expectation& run = scenario.expect.at(1);
  BOOST_CHECK(!run.violation && run.seed == 3U && run.bounds.at(0).max == 720.0 &&
              run.bounds.at(1).min == 97.5e9 && run.bounds.at(1).max == 102.5e9);
}

BOOST_AUTO_TEST_CASE(the_text_of_a_parameter_gives_its_value_to_the_last_digit) {
  const std::pair<std::string, std::int64_t> cases[] = {{"967996s + 1", 967'996'000'000'000'001},
                                                        {"9223372036854775807b/s", INT64_MAX},
                                                        {"(1 << 63) * 1ps", INT64_MIN},
                                                        {"0 * 1Gb/s", 0},
                                                        {"3 MiB/s", 3 << 23}};
  const auto set_to = [](const std::string& text) {
    return load("params: {p: 0}\n" + two_nodes, {{"p", text}}).params[0];
  };
  for (const auto& [text, value] : cases) BOOST_TEST(set_to(set_to(text).text).value == value);
  BOOST_TEST(contains(error_of([&] { set_to("9223373s"); }), "too large"));
}

BOOST_AUTO_TEST_CASE(includes_are_relative_and_load_again_without_the_disk) {
  harness::Scenario scenario;
  {
    const Scratch scratch;
    scratch.write("parts/nodes.yaml",
                  "version: 1\nparams: {n: 1, size: 8 * n}\nnodes: {a: {buffers: {p: size}}}");
    scratch.write("parts/base.yaml", "version: 1\ndescription: base\ninclude: nodes.yaml\n" + one_thread);
    scenario = harness::load_scenario(scratch.write(
        "main.yaml", "version: 1\ninclude: [parts/base.yaml, parts/nodes.yaml]\nparams: {n: 2}"));
  }
  BOOST_TEST((scenario.sources.size() == 3 && scenario.description.empty()));
  BOOST_TEST(set_up<op::CreateBuffer>(scenario).at(0).spec.size == 16);
  BOOST_TEST(
      set_up<op::CreateBuffer>(harness::load_scenario(scenario.sources, {{"n", "3"}})).at(0).spec.size == 24);
}

BOOST_AUTO_TEST_CASE(a_bad_include_is_refused_at_its_place) {
  const std::vector<files::TextFile> cycle{{"a.yaml", "version: 1\ninclude: b.yaml"},
                                           {"b.yaml", "version: 1\ninclude: a.yaml"}};
  BOOST_TEST(error_of([&] { harness::load_scenario(cycle); }) ==
             "b.yaml:2:10: the includes form a cycle: a.yaml includes b.yaml includes a.yaml");
  BOOST_TEST(contains(refusal_of("include: gone.yaml"), "s.yaml:2:10: cannot include gone.yaml"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace verbcheck::tests
