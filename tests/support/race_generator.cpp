// Completions of several queue pairs that race for one CQ, and a loop that handles them. Most handlers mind
// the order in some small way, or race with something else.
#include "support/dice.hpp"
#include "support/generator.hpp"

namespace verbcheck::test {
namespace {

class RacingCompletions : Dice {
 public:
  using Dice::Dice;

  Text scenario() {
    Text text = "version: 1\nnodes:\n";
    text += fmt::format("  a: {{{}}}\n", joined({"buffers: {answer: 16}", maybe(10, "cpu: arm")}));
    text += fmt::format(
        "  b: {{buffers: {{in: 32}}, cqs: {{main: {{depth: {}}}}}, srqs: {{pool: {{depth: 4}}}}}}\n",
        chance(12) ? 1 + below(2) : 8);
    const Text at_b =
        joined({are_sends_ ? "send_cq: main" : "recv_cq: main", shares_receives_ ? "srq: pool" : ""});
    text += fmt::format("connections:\n  lane: {{{}}}\n",
                        joined({"count: 2, between: [a, b], b: {" + at_b + "}",
                                is_unreliable_ ? "service: uc" : "", maybe(10, "rnr_retry: 0")}));
    text += fmt::format("threads:\n  handler: {{node: b, steps: {}}}\n", block(handler()));
    if (!are_sends_) text += fmt::format("  sender: {{node: a, steps: {}}}\n", block(sender()));
    if (chance(20)) text += fmt::format("  onlooker: {{node: b, steps: {}}}\n", block(onlooker()));
    text += "observe: {seen: handler.seen, low: u64(b.in), high: u64(b.in + 8), answer: u64(a.answer)}\n";
    if (fails_over_)
      return text + "allow: [completion-error]\nfaults: {kinds: link-down, connections: lane(0)}\n";
    return text + (is_unreliable_ ? "faults: {budget: 0}\n" : maybe(50, "allow: [completion-error]\n"));
  }

 private:
  Text message(int lane, int number, bool is_signaled = false) {
    return fmt::format("send: {{qp: lane({}), imm: {}, signaled: {}{}}}", lane, number, is_signaled,
                       has_payload_ ? fmt::format(", value: {}", number + 1) : "");
  }

  Text receive(const Text& qp, const Text& id) {
    return fmt::format("recv: {{{}}}", joined({shares_receives_ ? "srq: pool" : "qp: " + qp, "id: " + id,
                                               has_payload_ ? "size: 8, local: in + 8 * " + id : ""}));
  }

  std::vector<Text> sender() {
    std::vector<Text> steps{"wait_signal: ready"};
    if (fails_over_) {
      steps.insert(steps.end(), {message(0, 0, true), "poll: {cq: lane(0).send, as: wc}",
                                 fmt::format("{{if: not wc.ok, then: {}}}", block({message(1, 0)}))});
      steps.push_back(message(1, 1));
      return steps;
    }
    for (int number = 0; number < messages_; ++number) {
      if (number == 2) steps.push_back(maybe(25, "await: u64(answer) + u64(answer + 8) > 0"));
      steps.push_back(message(number % 2, number));
    }
    if (chance(is_unreliable_ ? 70 : 10)) {
      const int lane = below(2);
      steps.push_back(fmt::format("write: {{qp: lane({}), value: 9, signaled: false, remote: in + {}}}", lane,
                                  one_of({"0", "8", "24", "24"})));
    }
    return steps;
  }

  std::vector<Text> handler() {
    std::vector<Text> steps{"set: {seen: 0, count: 0}"};
    const int receives = fails_over_ ? 3 : messages_ - (chance(20) ? 1 : 0);
    for (int number = 0; !are_sends_ && number < receives; ++number)
      steps.push_back(receive(number == 0 || (number == 2 && !fails_over_) ? "lane(0)" : "lane(1)",
                              std::to_string(number)));
    steps.push_back(maybe(5, "arm: main"));
    for (int number = 0; are_sends_ && number < messages_; ++number) {
      const Text request =
          is_unreliable_ || chance(70) ? "write: {value: 1" : "read: {size: 8, local: in + 8";
      steps.push_back(
          fmt::format("{}, qp: lane({}), id: {}, remote: answer + 8}}", request, number % 2, number));
    }
    if (!are_sends_) steps.emplace_back("signal: ready");

    std::vector<Text> body;
    for (int left = 1 + below(2); left > 0; --left) body.push_back(chance(25) ? now_and_then() : action());
    if (!are_sends_ && chance(has_payload_ ? 85 : 30)) body.push_back(receive("wc.qp", "wc.id"));
    body.emplace_back("set: {count: count + 1}");
    const Text pass =
        chance(80)
            ? block({"poll: {cq: main, as: wc}", sequence(body)})
            : block({"try_poll: {cq: main, as: wc}", fmt::format("{{if: wc.found, then: {}}}", block(body))});
    const int handled = (fails_over_ ? 2 : messages_) + (chance(75) ? 0 : chance(50) ? 1 : -1);
    steps.push_back(fmt::format("{{while: count < {}, do: {}}}", handled, pass));
    steps.push_back(maybe(15, sequence({"try_event: {cq: main, as: raiser}", note("raiser")})));
    return steps;
  }

  static Text add(const Text& value) { return fmt::format("set: {{seen: \"seen + {}\"}}", value); }

  Text now_and_then() {
    const Text condition = one_of({"count == 0 and wc.id == 1", "count == 1 and wc.id == 0", "wc.id == 0",
                                   "wc.id == 1", "count == 1", "count == 2 and wc.id == 1"});
    const Text step = chance(50) ? action() : one_of({"assert: count < 0", "set: {unused: 1}"});
    return fmt::format("{{if: {}, then: {}}}", condition, block({step}));
  }

  Text action() {
    switch (below(12)) {
      case 0: return note("wc.id");
      case 1: return add("u8(in + 8 * wc.id)");
      case 2: return add(one_of({"u8(in)", "u8(in + 8)", "filled(in, 8, 0)"}));
      case 3: return add("(u8(in + 24) if wc.id == 1 else 0) * " + one_of({"1", "count"}));
      case 4:
        return one_of({"assert: u8(in + 8 * wc.id) == wc.id + 1", "assert: 'filled(in + 8 * count, 8, 0)'"});
      case 5:
        return fmt::format("write: {{signaled: false, {}}}",
                           joined({"qp: " + one_of({"wc.qp", "wc.qp", "lane(0)"}),
                                   "value: " + one_of({"wc.id + 1", "count + 1", "1"}),
                                   "remote: " + one_of({"answer", "answer + wc.id % 2 * 8"})}));
      case 6: return are_sends_ ? "compute: 1ns" : receive("lane(0)", one_of({"wc.id", "count"}));
      case 7: return one_of({"store: {at: in + 24, value: wc.id + 1}", "drain: lane(0)", "compute: 1ns"});
      default: return add("(1 << 4 * wc.id)");
    }
  }

  std::vector<Text> onlooker() {
    return {
        one_of({"try_poll: main", "arm: main", "store: {at: in + 24, value: 5}", "store: {at: in, value: 5}",
                "assert: u8(in) != 0 or u8(in + 8) == 0", "assert: u8(in + 8) != 0 or u8(in) == 0",
                "drain: lane(0)", "reset: lane(1)", receive("lane(1)", "3")})};
  }

  bool are_sends_ = chance(20);  // The completions are those of the handler's own requests.
  bool fails_over_ = !are_sends_ && chance(12);
  bool is_unreliable_ = !fails_over_ && chance(12);
  bool shares_receives_ = chance(12);
  bool has_payload_ = chance(40);
  int messages_ = chance(has_payload_ ? 10 : 45) ? 3 : 2;
};

}  // namespace

Generated generate_race(std::uint64_t seed) {
  const std::vector<Text> profiles = {"rc",        "rc-inorder",      "rc", "rc-relaxed", "rc",
                                      "soft-roce", "rc-stale-entries"};
  return {RacingCompletions(seed).scenario(), profiles[seed % profiles.size()]};
}

}  // namespace verbcheck::test
