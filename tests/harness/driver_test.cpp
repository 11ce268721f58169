// A run on verbs steps its threads with Program::drive, and the checker with `next` and `resume`.
#include <map>
#include <random>

#include "files/paths.hpp"
#include "support.hpp"

namespace verbcheck::tests {
namespace {

// Gives seeded replies, and ends the thread after so many.
class Recorder : public Transport {
 public:
  struct Enough {};

  explicit Recorder(unsigned seed) : random_(seed) {}

  Reply perform(const Operation& operation, Site site) override {
    performed.emplace_back(operation, site);
    last_at_[&operation] = operation;
    if (performed.size() == 400 || std::holds_alternative<op::Fail>(operation)) throw Enough{};
    const bool is_blocked = random_() % 8 == 0;
    return {.blocked = is_blocked, .value = random_() % 4 != 0, .bytes_done = line_size};
  }

  Reply perform_again(const Operation& operation, Site site) override {
    BOOST_TEST((last_at_.contains(&operation) && last_at_[&operation] == operation));
    return perform(operation, site);
  }

  std::vector<std::pair<Operation, Site>> performed;

 private:
  std::minstd_rand random_;
  std::map<const Operation*, Operation> last_at_;
};

template <class Drive>
auto operations_of(unsigned seed, Drive drive) {
  Recorder recorder(seed);
  try {
    drive(recorder);
  } catch (const Recorder::Enough&) {
  } catch (const files::InputError&) {  // Made-up replies can lead to a division by zero.
  }
  return std::move(recorder.performed);
}

// As `drive`, but with nothing left over from the operation before.
void step_afresh(const Program& program, ThreadId thread, Transport& transport) {
  for (ThreadState state = program.start(thread, nullptr); !state.ended();) {
    Operation operation;
    program.next(thread, state, operation);
    program.resume(thread, state, transport.complete(operation, program.site(thread, state)), nullptr);
  }
}

// Returns how many operations it has compared.
std::size_t compare_drives(const Program& program, const std::string& name) {
  std::size_t count = 0;
  for (unsigned index = 0; index < std::min<std::size_t>(program.layout().threads.size(), 4); ++index) {
    const auto thread = id_at<ThreadId>(index);
    const auto expected = operations_of(index + 1, [&](Transport& to) { step_afresh(program, thread, to); });
    BOOST_TEST((operations_of(index + 1, [&](Transport& to) { program.drive(thread, to); }) == expected),
               name);
    BOOST_TEST(
        (operations_of(index + 1, [&](Transport& to) { program.Program::drive(thread, to); }) == expected),
        name);
    count += expected.size();
  }
  return count;
}

BOOST_AUTO_TEST_SUITE(driver)

BOOST_AUTO_TEST_CASE(shipped_threads_make_the_same_operations_either_way) {
  std::size_t count = 0;
  for (const char* folder : {"scenarios/benchmarks", "scenarios/bugs", "scenarios/protocols"}) {
    for (const std::string& path : files::files_under(folder, {".yaml"})) {
      if (!files::stem_of(path).starts_with('_'))
        count += compare_drives(*harness::load_scenario(path).program, path);
    }
  }
  BOOST_TEST(count > 5000U);
}

BOOST_AUTO_TEST_CASE(an_operation_keeps_nothing_of_the_one_before) {
  std::string steps =
      "{write: {qp: ab, local: x, size: i % 2 * 8, remote: x}}, {write: {qp: ab, value: i, size: 8, remote: "
      "far}},"
      "{write: {qp: ab, remote: x, gather: [{at: x, size: 8, count: i % 3}]}}, {recv: {qp: ab, local: y, "
      "size: i % 2}},"
      "{send: {qp: lanes(i % 2), imm: i}}, {try_poll: {cq: main, as: wc}}";
  // So many that positions share the driver's slots.
  for (int i = 0; i < 70; ++i)
    steps += ", {read: {qp: ab, local: x + " + std::to_string(i) + ", size: 8, remote: x}}";
  const harness::Scenario scenario = load(with_steps("{repeat: 6, as: i, do: [" + steps + "]}"));
  BOOST_TEST(compare_drives(*scenario.program, "reused operations") == 400U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace verbcheck::tests
