// The CPU models against the axioms of their architectures, and those against herd7.
#include <boost/test/unit_test.hpp>
#include <fmt/ranges.h>

#include <fstream>
#include <random>
#include <sstream>

#include "axiomatic.hpp"
#include "support/loaded.hpp"
#include "support/sample_size.hpp"

namespace verbcheck::test {
namespace {

using Texts = std::vector<std::string>;

struct Published {
  CpuModel cpu;
  std::string name;
  bool is_allowed;
  std::string program;
  std::string condition;
};

std::vector<Published> published_verdicts() {
  std::vector<Published> tests;
  std::ifstream file("tests/model/host/herd7-verdicts.txt");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('#')) continue;
    Texts cells;
    std::istringstream row(line);
    while (std::getline(row >> std::ws, cells.emplace_back(), ';')) continue;
    tests.push_back({cells.at(0) == "x86_64" ? CpuModel::x86 : CpuModel::arm, cells.at(1),
                     cells.at(2) == "allowed", cells.at(3), cells.at(4)});
  }
  return tests;
}

void compare(const std::string& program, CpuModel cpu) {
  const Litmus litmus(program);
  const std::set<Outcome> allowed = allowed_outcomes(litmus, cpu);
  const Loaded loaded(litmus.scenario(cpu), "rc");
  for (const bool reduce : {true, false}) {
    const model::SearchResult result = loaded.search_all({.reduce = reduce, .scout = false, .shrink = false});
    const std::set<Outcome>& found = result.findings.outcomes;
    std::vector<Outcome> lacking;
    std::vector<Outcome> forbidden;
    std::ranges::set_difference(allowed, found, std::back_inserter(lacking));
    std::ranges::set_difference(found, allowed, std::back_inserter(forbidden));
    if (verdict_of(result) == "pass" && found == allowed) continue;
    BOOST_ERROR(fmt::format("{} on {}, {}: {}; lacks {}; shows {}", program, name_of(cpu),
                            reduce ? "reduced" : "unreduced", verdict_of(result), lacking, forbidden));
    return;
  }
}

// In each shape, two threads make two accesses each.
struct Shape {
  std::string others;
  std::array<std::string, 2> first;
  std::array<std::string, 2> second;
};

const std::vector<Shape> shapes = {
    {"", {"Wx=1", "Wy=1"}, {"Ry", "Rx"}},            // MP
    {"", {"Rx", "Wy=1"}, {"Ry", "Wx=1"}},            // LB
    {"", {"Wx=2", "Wy=1"}, {"Ry", "Wx=1"}},          // S
    {"", {"Wx=1", "Wy=1"}, {"Wy=2", "Rx"}},          // R
    {"", {"Wx=2", "Wy=1"}, {"Wy=2", "Wx=1"}},        // 2+2W
    {"", {"Wx=1", "Ry"}, {"Wy=1", "Rx"}},            // SB
    {"Wx=1 | ", {"Rx", "Wy=1"}, {"Ry", "Rx"}},       // WRC
    {"Wx=2 | ", {"Rx", "Wy=1"}, {"Ry", "Wx=1"}},     // WWC
    {"Wx=1 | Wy=1 | ", {"Rx", "Ry"}, {"Ry", "Rx"}},  // IRIW
};

// The plain access comes first. A load can be an atomic that adds 0 or fails; a store, one that swaps.
Texts forms_of(const std::string& access, bool with_atomics) {
  const bool is_load = access[0] == 'R';
  Texts forms = is_load ? Texts{access, access + ".acq"} : Texts{access, access + ".rel", access + ".full"};
  if (!with_atomics) return forms;
  const std::string rest = access.substr(1);
  for (const char* order : {"", ".acq", ".rel", ".full"}) {
    forms.push_back((is_load ? "A" + rest + "=0" : "S" + rest) + order);
    forms.push_back((is_load ? "C" + rest + "=9>9" : "C" + rest.substr(0, 2) + "0>" + rest.substr(2)) +
                    order);
  }
  return forms;
}

Texts links_between(const std::string& before, const std::string& after) {
  Texts links{"", "fence", "fence.acq", "fence.rel"};
  if (before[0] == 'W') return links;
  links.insert(links.end(), {"addr", "ctrl"});
  if (after[0] != 'R') links.emplace_back("data");
  return links;
}

// Each has one thing that orders it, or with `mixed` any number of them, and atomics.
Texts variants_of(const std::array<std::string, 2>& thread, bool mixed) {
  Texts variants;
  for (const std::string& before : forms_of(thread[0], mixed)) {
    for (const std::string& after : forms_of(thread[1], mixed)) {
      for (const std::string& link : links_between(before, after)) {
        const int changes =
            (before != thread[0] ? 1 : 0) + (after != thread[1] ? 1 : 0) + (link.empty() ? 0 : 1);
        if (mixed || changes <= 1) variants.push_back(fmt::format("{} {} {}", before, link, after));
      }
    }
  }
  return variants;
}

// Compares about `count` of the programs, spread evenly, on both CPUs.
void compare_some(const Texts& programs, std::size_t count) {
  const std::size_t stride = (programs.size() / count) | 1;
  for (std::size_t i = 0; i < programs.size(); i += stride) {
    compare(programs[i], CpuModel::arm);
    compare(programs[i], CpuModel::x86);
  }
  BOOST_TEST(programs.size() >= count);
}

std::string random_program(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto one_of = [&](const Texts& texts) { return texts[random() % texts.size()]; };
  std::string text;
  int value = 0;
  for (int thread = 0; thread < 2; ++thread) {
    std::string last_load = "W";
    for (std::uint64_t left = 2 + random() % 3; left > 0; --left) {
      const std::string location = one_of({"x", "x", "y", "y", "z"});
      const std::string plain = one_of({"R" + location, fmt::format("W{}={}", location, ++value)});
      const std::string access = random() % 3 == 0 ? one_of(forms_of(plain, true)) : plain;
      if (random() % 2 == 0) text += one_of(links_between(last_load, access)) + " ";
      text += access + " ";
      if (access[0] != 'W') last_load = access;
    }
    if (thread == 0) text += "| ";
  }
  return text;
}

}  // namespace

BOOST_AUTO_TEST_CASE(the_axioms_give_herd7s_published_verdicts) {
  const std::vector<Published> tests = published_verdicts();
  BOOST_TEST(tests.size() > 70U);
  for (const Published& test : tests) {
    const bool is_allowed = std::ranges::any_of(
        allowed_outcomes(Litmus(test.program), test.cpu),
        [&](const Outcome& outcome) { return Litmus::satisfies(outcome, test.condition); });
    BOOST_TEST(is_allowed == test.is_allowed, test.name << " on " << name_of(test.cpu));
    compare(test.program, test.cpu);
  }
}

BOOST_AUTO_TEST_CASE(every_pair_of_fences_orders_and_dependencies_has_the_allowed_outcomes) {
  Texts programs;
  for (const auto& [others, first, second] : shapes) {
    for (const std::string& one : variants_of(first, false)) {
      for (const std::string& other : variants_of(second, false))
        programs.push_back(others + one + " | " + other);
    }
  }
  compare_some(programs, sample_size(static_cast<int>(programs.size())));
}

// Beside a thread with a full fence, any order that the other lacks shows.
BOOST_AUTO_TEST_CASE(every_thread_with_atomics_has_the_allowed_outcomes) {
  Texts programs;
  for (const auto& [others, first, second] : shapes) {
    for (const std::string& one : variants_of(first, true))
      programs.push_back(fmt::format("{}{} | {} fence {}", others, one, second[0], second[1]));
    for (const std::string& other : variants_of(second, true))
      programs.push_back(fmt::format("{}{} fence {} | {}", others, first[0], first[1], other));
  }
  compare_some(programs, sample_size(1000));
}

// The value on which the release fails is stored only because the acquire went first.
BOOST_AUTO_TEST_CASE(an_acquire_passes_a_release_compare_and_swap_only_if_that_fails) {
  for (const char* acquire : {"Sy=1.acq", "Cy=0>1.acq", "Ay=1.acq", "Cz=9>9.acq Wy=1", "Az=0.acq Wy=1"}) {
    for (const char* other : {"Ry fence Wx=1", "Wy=2 fence Wx=1", "Ry fence Rx", "Ry fence Wx=1 Wx=0"}) {
      compare(fmt::format("Cx=0>2.rel {} | {}", acquire, other), CpuModel::arm);
    }
  }
  compare("Rz Cx=0>2.rel Sy=1.acq | Ry fence Wx=1 Wz=1", CpuModel::arm);
  compare("Cx=0>2.rel Sy=1.acq | Cy=0>2.rel Sx=1.acq", CpuModel::arm);
}

BOOST_AUTO_TEST_CASE(longer_threads_have_the_allowed_outcomes) {
  Texts programs;
  for (int seed = 0; seed < sample_size(300); ++seed) programs.push_back(random_program(seed));
  compare_some(programs, programs.size());
}

}  // namespace verbcheck::test
