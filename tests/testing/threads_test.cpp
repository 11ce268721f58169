// What threads can do, how failures are told, and what is refused.
#include <cstdlib>

#include "testing/pair.hpp"

namespace verbcheck::tests {
namespace {

using Values = std::set<std::int64_t>;

class Replaying {
 public:
  explicit Replaying(const std::string& file) { ::setenv("VERBCHECK_REPLAY", file.c_str(), 1); }
  ~Replaying() { ::unsetenv("VERBCHECK_REPLAY"); }
};

std::string place(int line) { return "threads_test.cpp:" + std::to_string(line) + ": "; }

}  // namespace

BOOST_FIXTURE_TEST_SUITE(reports, Pair)

BOOST_AUTO_TEST_CASE(a_failure_names_its_line_and_can_be_replayed) {
  send_data_then_flag();
  const int line = __LINE__ + 3;
  system.thread(b, "receiver", [&](Thread& t) {
    t.await(u64(flag) == 1);
    t.check(filled(data, 7));
  });
  BOOST_TEST(system.run(Exhaustive{}));
  BOOST_TEST(system.run(Exhaustive{.profile = "rc-relaxed", .assume = {Guarantee::write_order}}));

  const Result found = system.run(Exhaustive{.profile = "rc-relaxed"});
  BOOST_TEST_MESSAGE(found);
  BOOST_TEST_REQUIRE(found.verdict() == "assertion");
  BOOST_TEST(contains(found.report,
                      place(line) + "assertion failed on profile rc-relaxed: t.check(filled(data, 7))"));
  BOOST_TEST(contains(found.report, "has not stored it yet"));
  BOOST_TEST(contains(found.report, "write-order"));
  BOOST_TEST(contains(found.report, "Replay: VERBCHECK_REPLAY="));

  const Replaying replaying(found.failures[0].schedule_file);
  const Result again = system.run(Exhaustive{.profile = "rc-relaxed"});
  BOOST_TEST(again.states == 0U);
  BOOST_TEST(again.failures.at(0).line == line);
  BOOST_TEST(found.report.starts_with(again.report));
  BOOST_TEST(system.run(Exhaustive{}).exhaustive);

  Pair fixed;
  fixed.send_data_then_flag();
  const Result searched = fixed.system.run(Exhaustive{.profile = "rc-relaxed"});
  BOOST_TEST(searched.exhaustive);
  BOOST_TEST(contains(searched.report, "does not fail here"));
}

BOOST_AUTO_TEST_CASE(a_bad_replay_file_is_refused) {
  send_data_then_flag();
  for (const char* file : {"no-such-file.json", "CMakeLists.txt"}) {
    const Replaying replaying(file);
    BOOST_TEST(contains(error_of<UsageError>([&] { (void)system.run(); }), file));
  }
}

BOOST_AUTO_TEST_CASE(an_exception_is_a_failure) {
  system.thread(a, "thrower", [](Thread& t) {
    if (t.choose(3) == 2) throw std::out_of_range("slot 2");
  });
  BOOST_TEST(contains(system.run().report, "thrower threw an exception: slot 2"));
}

BOOST_AUTO_TEST_CASE(a_failed_entry_has_undefined_fields) {
  system.allow(ViolationKind::completion_error);
  system.thread(a, "writer", [&](Thread& t) {
    t.write(ab, source, flag, {.id = 4});
    const Entry entry = t.poll(ab.send);
    t.check(entry.status() == Status::rem_access_err && entry.id() == 4 && entry.is_from(ab));
    t.check(entry.opcode() == Opcode::write);
  });
  BOOST_TEST(system.run().verdict() == "undefined-field");
}

BOOST_AUTO_TEST_CASE(conditions_are_checked_at_the_end) {
  send_data_then_flag();
  system.check_at_end(filled(data, 7));
  BOOST_TEST(system.run());
  system.check_at_end(u64(flag) < 1);
  BOOST_TEST(system.run().failures.at(0).line == __LINE__ - 1);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(operations, Pair)

BOOST_AUTO_TEST_CASE(accesses_that_straddle_lines_are_whole) {
  system.thread(a, "only", [&](Thread& t) {
    t.store(u64(scratch, 61), 0x0807060504030201);
    t.copy(scratch.slice(61, 8), source.slice(58, 8));
    t.check(t.load(u64(source, 58)) == 0x0807060504030201);
    t.check(u8(scratch, 64) == 4);
    t.check(u32(source, 66) == 0x07070707);
    t.check(!t.test(filled(source, 7)) && t.test(u64(scratch) > -1));
  });
  BOOST_TEST(system.run());
  BOOST_TEST(system.run(Timed{}));
}

BOOST_AUTO_TEST_CASE(a_cpu_atomic_can_fall_inside_a_remote_one) {
  system.observe_at_end("sum", u64(flag));
  system.thread(a, "far", [&](Thread& t) { t.fetch_add(ab, u64(scratch), u64(flag), 1); });
  system.thread(b, "near", [&](Thread& t) { t.cpu_fetch_add(u64(flag), 10); });
  BOOST_TEST((values_of(system.run(), "sum") == Values{1, 11}));
}

BOOST_AUTO_TEST_CASE(a_full_queue_is_a_violation_unless_the_post_may_fail) {
  const Connection narrow = system.connect("narrow", a, b, {.send_depth = 1});
  const int line = __LINE__ + 4;
  system.thread(a, "writer", [&](Thread& t) {
    t.check(t.post(narrow, std::vector<SendRequest>(2), true) == 1);
    t.check(!t.write(narrow, source, data, {.may_fail = true}));
    t.write(narrow, source, data);
  });
  const Result result = system.run();
  BOOST_TEST(result.verdict() == "send-queue-full");
  BOOST_TEST(result.failures.at(0).line == line);
}

BOOST_AUTO_TEST_CASE(arming_after_the_poll_loses_a_wakeup) {
  const SrqId pool = system.srq(b, "pool", 2);
  const Connection shared = system.connect("shared", a, {}, b, {.srq = pool});
  system.thread(a, "sender", [&](Thread& t) { t.send(shared, source); });
  bool polls_again = false;
  system.thread(b, "sleeper", [&](Thread& t) {
    t.recv(pool, data);
    if (t.try_poll(shared.recv)) return;
    t.arm(shared.recv);
    if (polls_again && t.try_poll(shared.recv)) return;
    t.wait_event(shared.recv);
    t.check(t.poll(shared.recv).size() == source.size);
  });
  BOOST_TEST(system.run().verdict() == "deadlock");
  polls_again = true;
  BOOST_TEST(system.run());
}

BOOST_AUTO_TEST_CASE(a_datagram_can_be_lost) {
  const Connection datagrams = system.connect("ud", a, b, {.service = Service::ud});
  const SignalId ready = system.signal("ready");
  system.thread(a, "sender", [&](Thread& t) {
    t.wait_signal(ready);
    t.send(datagrams, value(5));
  });
  system.thread(b, "receiver", [&](Thread& t) {
    t.recv(datagrams, data);
    t.signal(ready);
    t.reap(datagrams.recv);
    t.check(u64(data, datagram_header_size) == 5);
  });
  BOOST_TEST(system.run().verdict() == "deadlock");
  system.faults({});
  BOOST_TEST(system.run());
}

BOOST_AUTO_TEST_CASE(a_write_can_meet_a_region_that_is_gone) {
  send_data_then_flag();
  system.thread(b, "owner", [&](Thread& t) {
    t.deregister_memory(data);
    t.register_memory(data);
  });
  BOOST_TEST(system.run().verdict() == "completion-error");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(spinning, Pair)

BOOST_AUTO_TEST_CASE(a_spin_for_what_cannot_come_is_a_deadlock) {
  send_data_then_flag();
  system.thread(b, "receiver",
                [&](Thread& t) { t.await([&] { return t.load(u64(flag)) == 2 || t.try_poll(ab.recv); }); });
  BOOST_TEST(system.run().verdict() == "deadlock");
  BOOST_TEST(system.run(Seeded{}).verdict() == "deadlock");
  BOOST_TEST(system.run(Timed{}).verdict() == "deadlock");
}

BOOST_AUTO_TEST_CASE(what_the_last_pass_has_loaded_is_kept) {
  const ObservableId seen = system.observable("seen");
  system.thread(a, "sender", [&](Thread& t) {
    for (const std::uint64_t number : {1, 2, 3}) t.write(ab, value(number), flag);
  });
  system.thread(b, "receiver", [&](Thread& t) {
    std::uint64_t last = 0;
    t.await([&] { return (last = t.load(u64(flag))) > 1; });
    t.observe(seen, static_cast<std::int64_t>(last));
  });
  BOOST_TEST((values_of(system.run(), "seen") == Values{2, 3}));
}

BOOST_AUTO_TEST_CASE(a_pass_that_makes_progress_may_count_it) {
  send_data_then_flag();
  system.thread(a, "reaper", [&](Thread& t) {
    int entries = 0;
    t.await([&] { return t.try_poll(ab.send) && ++entries == 2; });
  });
  BOOST_TEST(system.run());
}

BOOST_AUTO_TEST_CASE(a_remote_lock_is_retried) {
  const Connection other = system.connect("other", a, b);
  bool unlocks = true;
  for (const ByteCount index : {0, 1}) {
    system.thread(a, "client" + std::to_string(index), [&, index, link = index == 0 ? ab : other](Thread& t) {
      const Word old = u64(scratch, index * line_size);
      t.retry([&] {
        t.compare_swap(link, old, u64(flag), 0, 1);
        t.reap(link.send);
        return t.test(old == 0);
      });
      t.store(u64(source), t.load(u64(source)) + 1);
      if (unlocks) t.compare_swap(link, old, u64(flag), 1, 0);
    });
  }
  system.check_at_end(u8(source) == 9);
  BOOST_TEST(system.run());
  unlocks = false;
  BOOST_TEST(system.run().verdict() == "deadlock");
}

BOOST_AUTO_TEST_CASE(an_unannounced_spin_is_refused_by_a_search_and_timed_as_it_is) {
  send_data_then_flag();
  const int line = __LINE__ + 2;
  system.thread(b, "receiver", [&](Thread& t) {
    while (t.load(u64(flag)) == 0) t.cpu_fence();
  });
  const std::string error = error_of<UsageError>([&] { (void)system.run(); });
  BOOST_TEST(contains(error, place(line) + "thread receiver spins here without saying so"));
  BOOST_TEST(system.run(Timed{}));
}

BOOST_AUTO_TEST_CASE(a_loop_that_gives_up_is_no_spin) {
  send_data_then_flag();
  const ObservableId tries = system.observable("tries");
  system.thread(b, "receiver", [&](Thread& t) {
    int count = 0;
    while (count < 30 && t.load(u64(flag)) == 0) ++count;
    t.observe(tries, count);
  });
  BOOST_TEST(system.run().outcomes.size() == 31U);
}

BOOST_AUTO_TEST_CASE(an_endless_thread_is_refused) {
  const SignalId tick = system.signal("tick");
  system.thread(a, "clock", [&](Thread& t) {
    for (;;) t.signal(tick);
  });
  BOOST_TEST(contains(error_of<UsageError>([&] { (void)system.run(); }), "more than 20,000 operations"));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(misuse, Pair)

BOOST_AUTO_TEST_CASE(a_variable_that_outlives_the_function_is_noticed) {
  std::uint64_t calls = 0;
  const int line = __LINE__ + 1;
  system.thread(a, "counter", [&](Thread& t) { t.store(u64(scratch), ++calls); });
  const std::string error = error_of<UsageError>([&] { (void)system.run(); });
  BOOST_TEST(contains(error, place(line) + "thread counter is not deterministic"));
  BOOST_TEST(contains(error, "other arguments"));
}

BOOST_AUTO_TEST_CASE(a_variable_shared_between_threads_is_noticed) {
  bool is_done = false;
  system.thread(a, "waiter", [&](Thread& t) { t.await([&] { return is_done; }); });
  system.thread(a, "setter", [&](Thread&) { is_done = true; });
  BOOST_TEST(
      contains(error_of<UsageError>([&] { (void)system.run(); }), "thread waiter is not deterministic"));
}

BOOST_AUTO_TEST_CASE(a_failed_pass_that_leaves_a_trace_is_noticed) {
  send_data_then_flag();
  system.thread(b, "receiver", [&](Thread& t) {
    int passes = 0;
    t.await([&] { return ++passes > 0 && t.load(u64(flag)) == 1; });
    t.cpu_fence();
    t.check(passes == 1);
  });
  BOOST_TEST(contains(error_of<UsageError>([&] { (void)system.run(); }), "a failed pass of a loop"));
}

BOOST_AUTO_TEST_CASE(abandoned_runs_are_unwound) {
  struct Guard {
    Thread& t;
    Word lock;
    int& alive;
    ~Guard() noexcept(false) {
      --alive;
      t.store(lock, 0);
    }
  };
  int alive = 0;
  system.thread(a, "holder", [&](Thread& t) {
    const Guard guard{t, u64(scratch), ++alive};
    try {
      throw std::runtime_error("handled");
    } catch (const std::exception&) {
      t.check(t.choose(3) + t.choose(3) < 4);
    }
  });
  BOOST_TEST(system.run(Exhaustive{.all = true}).verdict() == "assertion");
  BOOST_TEST(alive == 0);
  BOOST_TEST(!std::current_exception());
}

BOOST_AUTO_TEST_CASE(what_makes_no_sense_is_named) {
  const auto error_in = [](const std::function<void(Pair&, Thread&)>& function) {
    Pair pair;
    pair.system.thread(pair.a, "only", [&](Thread& t) { function(pair, t); });
    return error_of<UsageError>([&] { (void)pair.system.run(); });
  };
  BOOST_TEST(contains(error_in([](Pair& p, Thread& t) { t.load(u64(p.flag)); }), "flag is on node b"));
  BOOST_TEST(contains(error_in([](Pair&, Thread& t) { t.signal(SignalId{3}); }), "no such signal"));
  BOOST_TEST(contains(error_in([](Pair&, Thread& t) { t.choose(0); }), "at least 1"));
  BOOST_TEST(contains(error_in([](Pair& p, Thread& t) { t.copy(p.source, p.source); }), "overlap"));
  BOOST_TEST(contains(error_of<UsageError>([&] { system.node("a"); }), "another node is named 'a'"));
  BOOST_TEST(contains(error_of<UsageError>([&] { system.allow(ViolationKind::deadlock); }), "not deadlock"));
  BOOST_TEST(contains(error_of<UsageError>([&] { (void)system.run(); }), "no thread"));

  send_data_then_flag();
  BOOST_TEST(contains(error_of<UsageError>([&] { (void)system.run(Exhaustive{.profile = "rc-relaxd"}); }),
                      "rc-relaxed"));
  system.connect("wide", a, b, {.max_inline = 4096});
  BOOST_TEST(
      contains(error_of<UsageError>([&] { (void)system.run(Timed{.profile = "efa"}); }), "max_inline"));
  system.barrier("start", {"sendr"});
  BOOST_TEST(contains(error_of<UsageError>([&] { (void)system.run(); }), "did you mean 'sender'"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace verbcheck::tests
