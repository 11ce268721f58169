#define BOOST_TEST_MODULE flag
#include <boost/test/unit_test.hpp>
#include <verbcheck/testing/system.hpp>

using namespace verbcheck::testing;

BOOST_AUTO_TEST_CASE(the_flag_follows_the_data) {
  System system("flag after data");
  const auto a = system.node("a");
  const auto b = system.node("b");
  const Buffer source = system.buffer(a, "source", 128, {.fill = 7});
  const Buffer data = system.buffer(b, "data", 128);
  const Buffer flag = system.buffer(b, "flag", 8);
  const Connection ab = system.connect("ab", a, b);

  system.thread(a, "sender", [=](Thread& t) {
    t.write(ab, source, data);
    t.write(ab, value(1), flag);
  });
  system.thread(b, "receiver", [=](Thread& t) {
    t.await(u64(flag) == 1);
    t.check(filled(data, 7));
  });

  BOOST_TEST(system.run(Exhaustive{.profile = "rc"}));
  BOOST_TEST(system.run(Exhaustive{.profile = "rc-relaxed"}).verdict() == "assertion");
}
