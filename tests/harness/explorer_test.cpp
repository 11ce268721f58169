// What a search relies on: states that repeat, bounds on access that leave nothing out, and coverage.
#include <algorithm>
#include <random>

#include "files/paths.hpp"
#include "support.hpp"
#include "support/allocations.hpp"

namespace verbcheck::tests {
namespace {

using Ranges = std::vector<MayAccess::Range>;

bool covers(const Ranges& ranges, Address at, ByteCount size) {
  return size == 0 || std::ranges::any_of(ranges, [&](const MayAccess::Range& range) {
           return range.buffer == at.buffer &&
                  (range == MayAccess::Range{at.buffer} ||
                   (range.begin <= at.offset && fits(at.offset, size, range.end)));
         });
}

bool covers(const Ranges& ranges, const Segments& segments) {
  return std::ranges::all_of(segments, [&](const Segment& s) { return covers(ranges, s.at, s.size); });
}

bool foresees_request(const MayAccess& may_access, QpId qp, const SendRequest& request) {
  const bool is_fetched = is_message(request.opcode) && !request.is_inline() && request.size() > 0;
  const bool has_target = request.opcode != Opcode::send && request.remote_key != Key::invalid;
  return std::ranges::any_of(may_access.posts, [&](const MayAccess::Post& post) {
    return post.qp == qp && post.opcode == request.opcode &&
           post.may_take_receive >= request.takes_receive() && post.may_be_fetched >= is_fetched &&
           covers(post.local, request.local) &&
           (!has_target || covers(post.remote, request.remote, request.size()));
  });
}

bool foresees(const MayAccess& may_access, const Operation& operation) {
  const auto lists = [](const auto& ids, auto id) { return std::ranges::count(ids, id) != 0; };
  const auto stores = [&](const auto& store, Address at) {
    return store.write_combining <= may_access.combines_stores && covers(may_access.stores, at, store.size);
  };
  const auto visitor = Overloaded{
      [&](const op::PostSend& o) { return foresees_request(may_access, o.qp, o.request); },
      [&](const op::PostChain& o) {
        return std::ranges::all_of(o.requests,
                                   [&](const auto& r) { return foresees_request(may_access, o.qp, r); });
      },
      [&](const op::PostReceive& o) {
        return std::ranges::any_of(may_access.receives, [&](const MayAccess::Receive& r) {
          return (o.srq ? r.shared && r.srq == *o.srq : !r.shared && r.qp == o.qp) &&
                 covers(r.local, o.request.local);
        });
      },
      [&](const op::Poll& o) { return lists(o.wait ? may_access.awaited_cqs : may_access.probed_cqs, o.cq); },
      [&](const op::Arm& o) { return lists(may_access.probed_cqs, o.cq); },
      [&](const op::TakeCqEvent& o) { return lists(may_access.probed_cqs, o.cq); },
      [&](const op::Load& o) { return covers(may_access.loads, o.at, o.size); },
      [&](const op::Compare& o) { return covers(may_access.loads, o.at, o.size); },
      [&](const op::Store& o) { return stores(o, o.at); },
      [&](const op::Copy& o) { return stores(o, o.to) && covers(may_access.loads, o.from, o.size); },
      [&](const op::CpuAtomic& o) {
        return covers(may_access.loads, o.at, 8) && covers(may_access.stores, o.at, 8);
      },
      [&](const op::Signal& o) { return lists(may_access.signals_given, o.signal); },
      [&](const op::WaitSignal& o) { return lists(may_access.signals_taken, o.signal); },
      [&](const op::EnterBarrier& o) { return lists(may_access.barriers, o.barrier); },
      [&](const op::LeaveBarrier& o) { return lists(may_access.barriers, o.barrier); },
      [&](const op::FlushGpu&) { return may_access.flushes_gpu; },
      [&](const op::TakeAsyncEvent&) { return may_access.takes_async_events; },
      [&](const op::ArmSrq& o) { return lists(may_access.armed_srqs, o.srq); },
      [&](const op::Register& o) {
        return lists(may_access.registered, o.spec.at.buffer) &&
               o.spec.relaxed <= may_access.registers_relaxed;
      },
      [&](const op::Deregister& o) {
        return o.key == Key::current ? lists(may_access.deregistered, o.buffer) : may_access.uses_keys;
      },
      [&](const op::Connect& o) {
        return lists(may_access.connections, MayAccess::Connection{o.qp, o.peer});
      },
      [&](const op::ChangeQp& o) {
        return lists(may_access.changes, MayAccess::QpChange{o.qp, o.change});
      },
      []<class Other>(const Other&) {
        return std::is_same_v<Other, op::Idle> || std::is_same_v<Other, op::Fence> ||
               std::is_same_v<Other, op::Choose> || std::is_same_v<Other, op::Compute> ||
               std::is_same_v<Other, op::ReadClock> || std::is_same_v<Other, op::BeginMeasure> ||
               std::is_same_v<Other, op::EndMeasure>;
      }};
  return may_access.anything || std::visit(visitor, operation);
}

// Walks a thread with random replies. Returns how many operations every earlier bound was held to.
std::size_t walk(const Program& program, ThreadId thread, std::mt19937& random, const std::string& name) {
  std::vector<const MayAccess*> earlier;
  ThreadState state = program.start(thread, nullptr);
  Operation operation;
  std::size_t count = 0;
  for (; count < 60 && !state.ended(); ++count) {
    const bool is_bad = error_of([&] { program.next(thread, state, operation); }) != "no error";
    if (is_bad || std::holds_alternative<op::Fail>(operation)) break;
    const MayAccess* may_access = &program.may_access(thread, state);
    if (std::ranges::count(earlier, may_access) == 0) earlier.push_back(may_access);
    if (!std::ranges::all_of(earlier, [&](const MayAccess* o) { return foresees(*o, operation); })) {
      BOOST_ERROR(name << ": an may_access misses " << program.where(program.site(thread, state)).text);
    }
    Reply reply{.value = static_cast<std::int64_t>(random() % 3), .bytes_done = ByteCount{1} << 40};
    reply.completion = {.id = random() % 2,
                        .immediate = static_cast<std::uint32_t>(random() % 3),
                        .is_receive = random() % 2 == 0};
    program.resume(thread, state, reply, nullptr);
  }
  return count;
}

std::vector<int> unreached_lines(Driver& driver) {
  std::vector<int> lines;
  for (const Site site : driver.program.unreached(driver.run().coverage))
    lines.push_back(driver.program.where(site).line);
  return lines;
}

BOOST_AUTO_TEST_SUITE(for_the_explorer)

BOOST_AUTO_TEST_CASE(a_pass_that_learns_nothing_comes_back_to_an_equal_state) {
  for (const std::string spin :
       {"{await: u64(x) + u64(y + 60) > 100}",
        "{while: not wc.found, do: [{try_poll: {cq: main, as: wc}}, {set: {tries: tries + 1}}]}",
        "{while: true, do: [{set: {seen: u8(x)}}, {if: seen == 100, then: [break]}]}", "{await: off}"}) {
    Driver driver(with_steps("{set: {kept: 5}}, " + spin + ", {assert: kept == 5}"));
    driver.script.resize(10);
    driver.byte({a_x, 0}) = 7;
    const ThreadState first = driver.state;
    do {
      driver.step();
    } while (driver.state.position != first.position || driver.performed.size() % 3 != 0);
    BOOST_CHECK_MESSAGE(driver.state == first, spin);
  }
}

BOOST_AUTO_TEST_CASE(only_what_is_read_later_is_kept) {
  const auto kept = [](const std::string& steps, const std::string& rest = "") {
    const Driver driver(with_steps("{set: {v: 5, w: 6}}, cpu_fence, " + steps, rest));
    return std::ranges::count_if(driver.state.values, [](std::int64_t value) { return value != 0; });
  };
  BOOST_TEST(kept("{set: {v: 1}}, {choose: {w: v}}") == 0);
  BOOST_TEST(kept("{if: off, then: [{choose: {w: v}}]}") == 0);
  BOOST_TEST(kept("{choose: {w: v}}") == 1);
  BOOST_TEST(kept("{set: {v: 1}}", "final: [t.v == 1]") == 1);
  BOOST_TEST(Driver(with_steps("{poll: {cq: main, as: wc}}, {choose: {v: wc.id + 1}}")).state.values.size() ==
             1);
}

BOOST_AUTO_TEST_CASE(a_completion_matters_only_if_a_field_is_read) {
  const auto reads = [](const std::string& after) {
    const Driver driver(with_steps("{poll: {cq: main, as: wc}}, " + after));
    return driver.program.reads_completion({}, driver.state);
  };
  BOOST_TEST(!reads("{assert: wc.found}, {set: {unused: wc.id}}"));
  BOOST_TEST(reads("{assert: wc.ok}"));
  BOOST_TEST(reads("{set: {unused: wc.imm}}"));
}

BOOST_AUTO_TEST_CASE(an_may_access_is_exact_where_it_can_be) {
  Driver driver(
      with_steps("{store: {at: y + 8, value: 1}}, {if: off, then: [{deregister: y}]}, {choose: {i: 2}},"
                 "{write: {qp: lanes(i), local: x + i, size: 8, remote: far + 8, inline: true}}"));
  BOOST_CHECK(driver.may_access().stores == (Ranges{{a_y, 8, 16}}));
  driver.step();
  const MayAccess& may_access = driver.may_access();
  BOOST_TEST((!may_access.anything && may_access.stores.empty()));
  const auto post = [](QpId qp) {
    return MayAccess::Post{qp, Opcode::write, false, false, {{a_x}}, {{b_far, 8, 16}}};
  };
  BOOST_CHECK(may_access.posts == (std::vector{post(a_lane0), post(a_lane1)}));
  BOOST_TEST(&driver.may_access() == &may_access);
}

BOOST_AUTO_TEST_CASE(may_accesses_foresee_every_operation) {
  std::mt19937 random(1);
  const harness::Scenario computed = load(with_steps(
      "{repeat: 3, do: [{choose: {i: 2}}, {set: {i: i % 2, q: lanes(i) if u8(y) else ab, p: slot(i), r: "
      "b.x}},"
      "{chain: q, do: [{write: {gather: [{at: x + 8, size: 8}, {at: p, size: 1}], remote: far + 8}},"
      "                {read: {local: y if i else x, remote: r + u8(x)}}, {send: {local: slot(i), inline: "
      "i}}]},"
      "{recv: {qp: q, gather: {count: 2, as: k, at: slot(k)}}}, {try_poll: q.recv}, {copy: {to: p, from: y, "
      "size: 8}},"
      "{signal: go(i)}]}",
      "signals: {go: {count: 2}}"));
  for (int pass = 0; pass < 20; ++pass) BOOST_TEST(walk(*computed.program, {}, random, "computed") > 20);

  std::size_t count = 0;
  for (const char* folder : {"scenarios/bugs", "scenarios/protocols"}) {
    for (const std::string& path : files::files_under(folder, {".yaml"})) {
      if (files::stem_of(path).starts_with('_')) continue;
      const harness::Scenario scenario = harness::load_scenario(path);
      for (std::size_t thread = 0; thread < scenario.program->layout().threads.size(); ++thread) {
        for (int pass = 0; pass < 3; ++pass)
          count += walk(*scenario.program, id_at<ThreadId>(thread), random, path);
      }
    }
  }
  BOOST_TEST(count > 1000);
}

BOOST_AUTO_TEST_CASE(unreached_steps_are_the_outermost_that_parameters_leave_on) {
  Driver driver(
      with_steps("{if: off, then: [cpu_fence]}, {repeat: off, do: [cpu_fence]},\n"
                 "{if: off and u8(x), then: [cpu_fence]}, {if: u8(x), then: [\n"
                 "  {if: true, then: [\n"
                 "    cpu_fence]}]},\n"
                 "{repeat: 2, do: [{if: n, then: [break]}, cpu_fence]}"));
  BOOST_TEST(unreached_lines(driver) == std::vector{10});
}

BOOST_AUTO_TEST_CASE(an_assertion_that_parameters_switch_off_is_unreached) {
  Driver driver(with_steps("{repeat: off, do: [{if: true, then: [{assert: u8(x)}]}]}"));
  BOOST_TEST(unreached_lines(driver).size() == 1U);
}

BOOST_AUTO_TEST_CASE(posting_and_polling_allocate_nothing) {
  const harness::Scenario scenario = load(with_steps(
      "{repeat: 1000, as: i, do: [{write: {qp: lanes(i % 2), local: x + i % 8, size: 8, remote: x}},"
      "{recv: {qp: ab, local: y}}, {poll: {cq: main, as: wc}}, {assert: wc.ok}]}"));
  struct Counter : Transport {
    Reply perform(const Operation&, Site) override {
      ++steps;
      return {.value = 1};
    }
    std::size_t steps = 0;
  } counter;
  const std::size_t before = allocations_of_this_thread;
  scenario.program->drive({}, counter);
  const std::size_t after = allocations_of_this_thread;
  BOOST_TEST(before > 0);
  BOOST_TEST(after == before);
  BOOST_TEST(counter.steps == 3000);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace verbcheck::tests
