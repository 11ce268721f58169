#include "model/fabric/event_queue.hpp"

#include <boost/test/unit_test.hpp>

#include <functional>
#include <random>
#include <set>

namespace verbcheck::tests {
namespace {

using model::fabric::EventQueue;

// Sets alarms, and checks each that rings against a plain list of those that are pending.
class Listener final : public model::fabric::AlarmHandler {
 public:
  EventQueue queue;
  std::function<void()> on_ring = [] {};
  std::vector<std::uint64_t> rung;

  void set(double delay) {
    const std::uint64_t number = times_.size();
    times_.push_back(queue.now() + delay);
    pending_.emplace(times_.back(), number);
    queue.after(delay, {this, 7, static_cast<std::uint32_t>(number * 3), number});
    BOOST_REQUIRE_EQUAL(queue.next_time(), pending_.begin()->first);
  }

  void run() {
    while (!queue.empty()) queue.run_next(100);
    BOOST_TEST(pending_.empty());
  }

  void on_alarm(std::uint32_t step, std::uint32_t owner, std::uint64_t number) override {
    BOOST_REQUIRE(step == 7 && owner == number * 3);
    BOOST_REQUIRE_EQUAL(queue.now(), pending_.begin()->first);
    BOOST_REQUIRE_EQUAL(pending_.erase({queue.now(), number}), 1U);
    BOOST_REQUIRE_EQUAL(queue.next_time(), pending_.empty() ? model::fabric::never : pending_.begin()->first);
    rung.push_back(number);
    on_ring();
  }

 private:
  std::vector<double> times_;
  std::set<std::pair<double, std::uint64_t>> pending_;
};

BOOST_AUTO_TEST_SUITE(event_queue)

// The delays reach every place in which an alarm can wait: none, a few short ones, any short one, long ones
// that are nearly alike, and long ones that are not.
BOOST_AUTO_TEST_CASE(each_alarm_rings_once_and_in_the_order_of_time) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    std::mt19937 random(seed);
    const unsigned spread = 10U << seed % 12;
    const auto delay = [&]() -> double {
      switch (random() % 5) {
        case 0: return 0;
        case 1: return static_cast<double>(30U << random() % 4);
        case 2: return static_cast<double>(random() % 3000);
        default: return static_cast<double>(40'000 + random() % spread);
      }
    };
    Listener listener;
    int left = 3000;
    listener.on_ring = [&] {
      for (auto more = random() % 3; more > 0 && left-- > 0; --more) listener.set(delay());
    };
    for (unsigned i = 0; i < (seed < 12 ? 20 : 500); ++i) listener.set(delay());
    listener.run();
  }
}

BOOST_AUTO_TEST_CASE(a_few_short_delays_that_end_together_ring_as_they_were_set) {
  Listener listener;
  listener.set(100);
  listener.set(40);
  listener.on_ring = [&] {
    if (listener.rung.back() == 1) {
      for (const double delay : {0, 60, 0}) listener.set(delay);
    }
    if (listener.rung.back() == 0) listener.set(0);
  };
  listener.run();
  BOOST_TEST(listener.rung == (std::vector<std::uint64_t>{1, 2, 4, 0, 3, 5}),
             boost::test_tools::per_element());
}

// Each of the first seven needs a queue of its own, so the last goes to the heap.
BOOST_AUTO_TEST_CASE(the_next_alarm_is_not_passed_by_a_later_one_for_its_time) {
  Listener listener;
  for (const double delay : {100, 99, 98, 97, 96, 95, 10, 50, 10}) listener.set(delay);
  listener.run();
  BOOST_TEST(listener.rung[0] == 6U);
  BOOST_TEST(listener.rung[1] == 8U);
}

// Flows shares the links out once, after all the transfers that end in one instant.
BOOST_AUTO_TEST_CASE(long_delays_that_end_together_come_before_what_they_set) {
  for (const std::uint64_t count : {3, 500}) {
    Listener listener;
    for (std::uint64_t i = 0; i < count; ++i) listener.set(40'000);
    listener.on_ring = [&] {
      if (listener.rung.size() == 1) listener.set(0);
    };
    listener.run();
    BOOST_TEST(listener.rung.back() == count);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace verbcheck::tests
