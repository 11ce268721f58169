// Ranks as threads of this process, over loopback.
#include <boost/test/unit_test.hpp>
#include <sys/stat.h>

#include <future>

#include "files/input_error.hpp"
#include "real/launcher.hpp"
#include "real/ranks/invitation.hpp"
#include "real/ranks/secrets.hpp"
#include "real/ranks/side_channel.hpp"
#include "support/messages.hpp"
#include "support/scratch.hpp"

using namespace verbcheck;
using namespace verbcheck::real;
using namespace std::chrono_literals;

namespace {

using tests::contains;
using tests::error_of;

struct Meeting {
  RankPlan plan(Rank rank, Rank size = 2, Nanoseconds patience = 20s) const {
    return {.rank = rank, .size = size, .file = file, .host = "127.0.0.1", .patience = patience};
  }

  static std::future<std::string> attend(const RankPlan& plan) {
    return std::async(std::launch::async, [plan] {
      return error_of<EnvironmentError>([&] {
        if (plan.rank == 0) {
          host_ranks(plan, {});
        } else {
          join_ranks(plan, {});
        }
      });
    });
  }

  Invitation invitation() const {
    std::string trouble;
    for (const Instant deadline = from_now(20s); Clock::now() < deadline; std::this_thread::sleep_for(1ms)) {
      if (const auto found = read_invitation(file, trouble)) return *found;
    }
    throw std::runtime_error(trouble);
  }

  static Link call(const Invitation& to) {
    std::string trouble;
    std::optional<Link> link = dial(to.host, to.port, from_now(20s), trouble);
    if (!link) throw std::runtime_error(trouble);
    return std::move(*link);
  }

  static Link answer(Listener& listener) {
    pollfd interest = listener.interest();
    await_any({&interest, 1}, from_now(20s));
    std::optional<Link> link = listener.accept();
    if (!link) throw std::runtime_error("nobody called");
    return std::move(*link);
  }

  tests::Scratch scratch;
  std::string file = scratch.path("meet");
};

void assemble(Team& team) {
  team.assemble({}, [](const Envelope&) { return false; });
}

RankPlan planned(const std::map<std::string, std::string>& variables, const RankFlags& flags = {}) {
  return plan_ranks(flags, [&](const char* name) {
    const auto found = variables.find(name);
    return found == variables.end() ? nullptr : found->second.c_str();
  });
}

Envelope sample() {
  msg::ThreadReport thread{.thread = ThreadId{3}, .ended = true, .values = {-1, 2}};
  thread.tallies.push_back({.passes = 4, .latencies = {Nanoseconds(1.5)}});
  return {2, 0, msg::Report{{thread}, {{ViolationKind::cq_overrun, "full", Site{7}}}, "late"}};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(frames)

BOOST_AUTO_TEST_CASE(come_back_as_they_were_sent) {
  const std::string frame = encode_frame(sample());
  const Parsed parsed = parse_frame(frame + "vb", frame_limit);
  BOOST_TEST_REQUIRE(parsed.size == frame.size());
  const auto& report = std::get<msg::Report>(parsed.envelope.message);
  BOOST_TEST(parsed.envelope.from == 2U);
  BOOST_TEST(report.threads.at(0).values.at(0) == -1);
  BOOST_TEST(report.threads.at(0).tallies.at(0).latencies.at(0).count() == 1.5);
  BOOST_TEST(report.findings.at(0).message == "full");
  BOOST_TEST(report.cut_off == "late");
}

BOOST_AUTO_TEST_CASE(are_incomplete_until_the_last_byte_and_junk_beyond_the_limit) {
  const std::string frame = encode_frame(sample());
  for (std::size_t size = 0; size < frame.size(); ++size) {
    BOOST_TEST(parse_frame(frame.substr(0, size), frame_limit).state == Parsed::incomplete);
  }
  BOOST_TEST(parse_frame(frame.substr(0, 8), 16).state == Parsed::junk);
  BOOST_TEST(parse_frame("G", frame_limit).state == Parsed::junk);
}

BOOST_AUTO_TEST_CASE(what_is_no_message_is_junk) {
  const auto state_of = [](const std::string& text) {
    const std::string size{0, 0, static_cast<char>(text.size() >> 8), static_cast<char>(text.size())};
    return parse_frame("vbck" + size + text, frame_limit).state;
  };
  BOOST_TEST(state_of(R"([1,0,6,{"number":3}])") == Parsed::complete);
  for (const std::string& text :
       {std::string(R"([1,0,6,{"number":1e300}])"), std::string(R"([1,0,6,{"number":"3"}])"),
        std::string("[1,0,6,{}]"), std::string("[1,0,99,null]"), std::string("[1,0]"), std::string(),
        std::string(30000, '[') + std::string(30000, ']')}) {
    BOOST_TEST(state_of(text) == Parsed::junk, text.substr(0, 40));
  }
}

BOOST_AUTO_TEST_CASE(a_stray_byte_in_a_reason_loses_no_message) {
  const Parsed parsed = parse_frame(encode_frame({.message = msg::Abort{"caf\xe9 is down"}}), frame_limit);
  BOOST_TEST_REQUIRE(parsed.state == Parsed::complete);
  BOOST_TEST(contains(std::get<msg::Abort>(parsed.envelope.message).reason, "is down"));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(launchers)

BOOST_AUTO_TEST_CASE(the_first_that_matches_wins) {
  std::map<std::string, std::string> variables{{"SLURM_PROCID", "1"}, {"SLURM_NTASKS", "9"}};
  BOOST_TEST(planned(variables).size == 1U);
  const std::pair<const char*, const char*> rising[] = {{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
                                                        {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
                                                        {"PMI_RANK", "PMI_SIZE"},
                                                        {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
                                                        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"}};
  Rank expected = 0;
  for (const auto& [rank, size] : rising) {
    variables[rank] = std::to_string(++expected);
    variables[size] = std::to_string(expected + 1);
    BOOST_TEST(planned(variables).rank == expected);
    BOOST_TEST(planned(variables).size == expected + 1);
  }
  BOOST_TEST(planned(variables, {0, 7}).size == 7U);
}

BOOST_AUTO_TEST_CASE(each_launch_has_its_own_file) {
  BOOST_TEST(planned({{"SLURM_JOB_ID", "41"},
                      {"SLURM_STEP_ID", "../2"},
                      {"SLURM_PROCID", "0"},
                      {"SLURM_STEP_NUM_TASKS", "2"}})
                 .file == ".verbcheck-rendezvous-41-___2");
  BOOST_TEST(planned({}, {0, 2, "./a:1"}).file == "./a:1");
}

// Each launcher starts rank 0 from the batch script, and rank 1 through a step of Slurm with one task.
BOOST_AUTO_TEST_CASE(ranks_name_one_file_whatever_started_their_launcher) {
  using Variables = std::map<std::string, std::string>;
  const std::pair<const char*, Variables> launchers[] = {
      {"OMPI_COMM_WORLD_RANK", {{"OMPI_COMM_WORLD_SIZE", "2"}, {"PMIX_NAMESPACE", "177"}}},
      {"MV2_COMM_WORLD_RANK", {{"MV2_COMM_WORLD_SIZE", "2"}, {"MPIRUN_ID", "9"}}},
      {"PMI_RANK", {{"PMI_SIZE", "2"}}},
      {"RANK", {{"WORLD_SIZE", "2"}, {"TORCHELASTIC_RUN_ID", "none"}, {"MASTER_PORT", "29500"}}}};
  for (const auto& [rank, common] : launchers) {
    Variables first = common;
    Variables second = common;
    first.insert({{rank, "0"}, {"SLURM_JOB_ID", "41"}, {"SLURM_PROCID", "0"}});
    second.insert({{rank, "1"},
                   {"SLURM_JOB_ID", "41"},
                   {"SLURM_PROCID", "0"},
                   {"SLURM_STEP_ID", "3"},
                   {"SLURM_STEP_NUM_TASKS", "1"},
                   {"PMIX_NAMESPACE", "slurm.pmix.41.3"}});
    BOOST_TEST_CONTEXT(rank) {
      BOOST_TEST(planned(second).rank == 1U);
      BOOST_TEST(planned(first).file == planned(second).file);
      BOOST_TEST(planned(first).file != ".verbcheck-rendezvous");
      BOOST_TEST(planned(first, {0, 2}).file == planned(second, {1, 2}).file);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_rank_without_a_size_does_not_run_alone) {
  const std::map<std::string, std::string> hydra{{"PMI_PORT", "n1:4000"}, {"PMI_ID", "1"}};
  BOOST_TEST(contains(error_of<files::InputError>([&] { planned(hydra); }), "give --ranks"));
  BOOST_TEST(planned(hydra, {.size = 2}).rank == 1U);
  for (const char* rank : {"PMI_RANK", "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "FLUX_TASK_RANK",
                           "PMIX_RANK", "PALS_RANKID", "ALPS_APP_PE"}) {
    BOOST_TEST_CONTEXT(rank) {
      BOOST_TEST(contains(error_of<files::InputError>([&] { planned({{rank, "0"}}); }), "give --ranks"));
      BOOST_TEST(planned({{rank, "1"}}, {.size = 2}).rank == 1U);
      BOOST_TEST(planned({{rank, "1"}, {"SLURM_PROCID", "1"}, {"SLURM_STEP_NUM_TASKS", "3"}}).size == 3U);
    }
  }
  BOOST_TEST(planned({{"RANK", "1"}, {"WORLD_SIZE", "2"}}).size == 1U);  // Not torchrun's.
}

BOOST_AUTO_TEST_CASE(an_address_needs_a_token) {
  const RankPlan plan = planned({{"VERBCHECK_TOKEN", "t"}}, {1, 2, "[::1]:7000"});
  BOOST_TEST(plan.host == "::1");
  BOOST_TEST(plan.port == 7000);
  BOOST_TEST(contains(error_of<files::InputError>([] {
                        planned({}, {1, 2, "head:7000"});
                      }),
                      "VERBCHECK_TOKEN"));
}

BOOST_AUTO_TEST_CASE(mistakes_name_their_source) {
  BOOST_TEST(contains(error_of<files::InputError>([] {
                        planned({{"PMI_RANK", "2"}, {"PMI_SIZE", "2"}});
                      }),
                      "PMI_RANK"));
  BOOST_TEST(contains(error_of<files::InputError>([] { planned({}, {2, 2}); }), "--rank"));
  BOOST_TEST(contains(error_of<files::InputError>([] { planned({}, {.rank = 0}); }), "--ranks"));
  BOOST_TEST(contains(error_of<files::InputError>([] {
                        planned({}, {0, 2, "head:70000"});
                      }),
                      "--rendezvous"));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(rendezvous, Meeting)

BOOST_AUTO_TEST_CASE(strangers_do_not_stop_it_and_nothing_is_left) {
  auto host = attend(plan(0));
  const Invitation to = invitation();
  struct stat status {};
  BOOST_TEST_REQUIRE(stat(file.c_str(), &status) == 0);
  BOOST_TEST((status.st_mode & 0777) == 0600U);

  std::vector<Link> strangers;
  strangers.reserve(80);
  for (int i = 0; i < 80; ++i) strangers.push_back(call(to));
  strangers.back().send("GET / HTTP/1.0\r\n\r\n");
  RankPlan wrong = plan(1);
  wrong.token = "another run's";
  BOOST_TEST(contains(attend(wrong).get(), "refused this rank's token"));

  BOOST_TEST(attend(plan(1)).get() == "no error");
  BOOST_TEST(host.get() == "no error");
  BOOST_TEST(scratch.file_count() == 0);
  BOOST_TEST(contains(error_of<std::runtime_error>([&] { call(to); }), "refused"));
}

BOOST_AUTO_TEST_CASE(a_missing_rank_is_named_along_with_what_came_instead) {
  auto host = attend(plan(0, 3, 1500ms));
  Link stranger = call(invitation());
  stranger.send("junk");
  RankPlan wrong = plan(2, 3);
  wrong.token = "another run's";
  attend(wrong).get();
  const std::string told = attend(plan(1, 3)).get();
  BOOST_TEST(host.get() == told);
  for (const char* part :
       {"rank 2 did not arrive", "1 connection with junk", "wrong token", "VERBCHECK_TOKEN"}) {
    BOOST_TEST(contains(told, part));
  }
}

BOOST_AUTO_TEST_CASE(all_ranks_hear_of_a_different_scenario) {
  RankPlan other = plan(1, 3);
  other.description = "other";
  std::future<std::string> ranks[] = {attend(plan(0, 3)), attend(other), attend(plan(2, 3))};
  for (auto& rank : ranks) BOOST_TEST(contains(rank.get(), "rank 1 has a different scenario"));
}

BOOST_AUTO_TEST_CASE(ranks_must_agree_on_who_is_who) {
  std::future<std::string> twins[] = {attend(plan(0, 3)), attend(plan(1, 3)), attend(plan(1, 3))};
  for (auto& rank : twins) BOOST_TEST(contains(rank.get(), "two processes say that they are rank 1"));
  std::future<std::string> sizes[] = {attend(plan(0, 2)), attend(plan(1, 3))};
  for (auto& rank : sizes) BOOST_TEST(contains(rank.get(), "the same --ranks"));
}

BOOST_AUTO_TEST_CASE(another_service_on_the_port_is_named) {
  Listener service("127.0.0.1", 0);
  RankPlan at_port{
      .rank = 1, .size = 2, .host = "127.0.0.1", .port = service.port(), .token = "t", .patience = 0s};
  auto guest = attend(at_port);
  Link link = answer(service);
  link.send("SSH-2.0\r\n");
  BOOST_TEST(contains(guest.get(), "is not verbcheck"));
  at_port.rank = 0;
  BOOST_TEST(contains(attend(at_port).get(), "cannot listen on 127.0.0.1"));
}

BOOST_AUTO_TEST_CASE(rank_zero_must_prove_the_token_too) {
  Listener service("127.0.0.1", 0);
  auto guest = attend({.rank = 1, .size = 2, .host = "127.0.0.1", .port = service.port(), .token = "t"});
  Link link = answer(service);
  link.send(encode_frame({.message = msg::Challenge{}}) + encode_frame({.message = msg::Welcome{}}));
  BOOST_TEST(contains(guest.get(), "does not know the token"));
}

BOOST_AUTO_TEST_CASE(a_proof_is_good_for_one_challenge_and_one_rank) {
  const msg::Challenge challenge{.nonce = random_nonce()};
  const Digest mac = guest_mac("t", challenge, {.rank = 1});
  BOOST_TEST(same_mac(mac, guest_mac("t", challenge, {.rank = 1})));
  BOOST_TEST(!same_mac(mac, guest_mac("t", {.nonce = random_nonce()}, {.rank = 1})));
  BOOST_TEST(!same_mac(mac, guest_mac("t", challenge, {.rank = 2})));
}

BOOST_AUTO_TEST_CASE(a_stale_file_is_replaced_and_any_other_is_kept) {
  const std::uint16_t closed_port = Listener("127.0.0.1", 0).port();
  scratch.write("meet", "verbcheck-rendezvous 127.0.0.1 " + std::to_string(closed_port) + " old\n");
  BOOST_TEST(contains(attend(plan(1, 2, 0s)).get(), "cannot connect to 127.0.0.1"));
  auto early = attend(plan(1));
  BOOST_TEST(attend(plan(0)).get() == "no error");
  BOOST_TEST(early.get() == "no error");

  scratch.write("meet", "precious");
  BOOST_TEST(contains(error_of<files::InputError>([&] { host_ranks(plan(0), {}); }), "will not replace"));
  BOOST_TEST(scratch.read("meet") == "precious");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(teams, Meeting)

BOOST_AUTO_TEST_CASE(three_ranks_share_signals_and_barriers) {
  const Layout layout{.signals = {"s"}, .barriers = {{"m"}}};
  const auto member = [&](Rank rank) {
    Team team(plan(rank, 3));
    SideChannel side(layout, team);
    team.assemble({}, [&](const Envelope& envelope) { return side.handle(envelope); });
    if (rank == 2) side.give({});
    side.arrive({});
    team.flush();
    bool asked = false;
    bool taken = side.try_take({}, asked);
    team.meet();
    taken = taken || side.try_take({}, asked);
    const std::uint64_t arrivals = side.arrivals({});
    team.leave({});
    return std::pair{taken ? 1 : 0, arrivals};
  };
  std::future<std::pair<int, std::uint64_t>> ranks[3];
  for (Rank rank = 0; rank < 3; ++rank) ranks[rank] = std::async(std::launch::async, member, rank);
  int takers = 0;
  for (auto& rank : ranks) {
    const auto [taken, arrivals] = rank.get();
    takers += taken;
    BOOST_TEST(arrivals == 3U);
  }
  BOOST_TEST(takers == 1);
}

BOOST_AUTO_TEST_CASE(a_failure_or_a_loss_reaches_every_rank) {
  for (const std::string reason : {"", "no memory"}) {
    const auto member = [&](Rank rank) {
      Team team(plan(rank, 3));
      assemble(team);
      return error_of<EnvironmentError>([&] { rank == 1 ? team.leave(reason) : team.meet(); });
    };
    auto first = std::async(std::launch::async, member, 0);
    auto last = std::async(std::launch::async, member, 2);
    member(1);
    for (auto* rank : {&first, &last})
      BOOST_TEST(contains(rank->get(), reason.empty() ? "lost rank 1" : "rank 1 failed: no memory"));
  }
}

BOOST_AUTO_TEST_CASE(a_silent_rank_is_lost) {
  auto mute = std::async(std::launch::async, [&] { return join_ranks(plan(1), {}); });
  Team team(plan(0, 2, 1s));
  assemble(team);
  BOOST_TEST(contains(error_of<EnvironmentError>([&] { team.meet(); }), "lost rank 1: it has been silent"));
}

BOOST_AUTO_TEST_SUITE_END()
