// Programs of two nodes, on whichever backend the command line names. No case may ask which that is: where
// devices differ, it reads what to expect from `habits()`.
#pragma once

#include <boost/test/unit_test.hpp>

#include "transport/run_result.hpp"

namespace verbcheck::tests {

// Nodes a and b, with a thread of the same name on each and the connection ab. Both have the buffers `data`
// (8 KiB, of 1s on a and of 2s on b), `inbox` (8 KiB) and `word` (8 bytes). All the parts are YAML.
struct Case {
  std::string node;        // More keys for both nodes.
  std::string connection;  // More keys for ab.
  std::string connections;
  std::string a;  // Steps, as the items of a flow list.
  std::string b;
  std::string threads;
  std::vector<std::string> observe;
  bool allows_errors = false;
  Nanoseconds time_limit{30e9};
};

const DeviceTraits& device();
inline const Habits& habits() { return device().habits; }

// Several times over, so that a backend must also start each repeat afresh.
RunResult run(const Case& program);

// Both as text, so that a failure shows what happened instead: "7 1 0" is the one outcome of all repeats, and
// "assertion" the kind of their violation.
std::string result_of(const Case& program);
std::string text_of(const Outcome& outcome);

// `expected` if the device has these features. Otherwise what result_of gives for a program that needs them.
std::string with(Features needed, const std::string& expected);

// iWARP runs over TCP. A message completes once it has left, fails if no receive is posted, and any failure
// closes the connection.
inline bool runs_over_tcp() { return habits().completes_unacknowledged; }
inline bool waits_for_receives() { return !runs_over_tcp() && !habits().ignores_rnr_retry; }

// A step of node a that WRITEs a 1 on ab. It is inline where the device allows that. `keys` begins with a
// comma.
std::string raise_flag(const std::string& target = "word", const std::string& keys = "");
// Keys for a request that is unsignaled where the device allows that.
inline std::string quietly() { return device().features.has(Feature::unsignaled) ? ", signaled: false" : ""; }

template <class... Values>
std::string values(Values... each) {
  return text_of({static_cast<std::int64_t>(each)...});
}

}  // namespace verbcheck::tests
