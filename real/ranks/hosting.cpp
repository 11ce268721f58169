#include <fmt/core.h>

#include <climits>
#include <list>
#include <map>

#include "files/quantity.hpp"
#include "real/ranks/invitation.hpp"
#include "real/ranks/rendezvous.hpp"
#include "real/ranks/secrets.hpp"

namespace verbcheck::real {
namespace {

// Beyond the ranks that are expected. The oldest gives way, so silent strangers cannot keep a rank out.
constexpr std::size_t room_for_strangers = 64;

std::string own_name() {
  char name[HOST_NAME_MAX + 1] = {};
  gethostname(name, HOST_NAME_MAX);
  return name;
}

class Host {
 public:
  explicit Host(const RankPlan& plan) : plan_(plan), token_(plan.token), listener_(plan.host, plan.port) {
    if (plan.file.empty()) return;
    Invitation invitation{plan.host.empty() ? own_name() : plan.host, listener_.port()};
    if (token_.empty()) token_ = invitation.token = random_token();
    invitation_.emplace(plan.file, invitation);
  }

  std::vector<Link> gather(const Interrupted& interrupted) {
    const Instant deadline = from_now(plan_.patience);
    while (members_.size() + 1 < plan_.size) {
      if (Clock::now() >= deadline) give_up(absence());
      await(next_look(deadline, interrupted));
      greet();
      callers_.remove_if([&](Caller& caller) { return hear(caller); });
      watch_members();
    }
    // Only now, so that every rank learns of it.
    if (!disagreement_.empty()) give_up(disagreement_);
    invitation_.reset();

    std::vector<Link> links;
    for (auto& [rank, member] : members_) {
      member.link.send(encode_frame({0, rank, msg::Welcome{host_mac(token_, member.proof)}}));
      links.push_back(std::move(member.link));
    }
    return links;
  }

 private:
  struct Caller {
    Link link;
    msg::Challenge challenge;
  };

  struct Member {
    Link link;
    msg::Proof proof;
  };

  void await(Instant until) {
    std::vector<pollfd> interests{listener_.interest()};
    for (const Caller& caller : callers_) interests.push_back(caller.link.interest());
    for (const auto& [rank, member] : members_) interests.push_back(member.link.interest());
    await_any(interests, until);
  }

  void greet() {
    std::optional<Link> link = listener_.accept();
    if (!link) return;
    if (callers_.size() >= plan_.size + room_for_strangers) callers_.pop_front();
    Caller& caller = callers_.emplace_back(Caller{std::move(*link), {.nonce = random_nonce()}});
    caller.link.send(encode_frame({.message = caller.challenge}));
  }

  // Returns whether it is done with the caller.
  bool hear(Caller& caller) {
    caller.link.exchange();
    const std::optional<Envelope> envelope = caller.link.take(stranger_frame_limit);
    if (!envelope && caller.link.state() == Link::State::open) return false;
    const auto* proof = envelope ? std::get_if<msg::Proof>(&envelope->message) : nullptr;
    if (proof == nullptr) {
      ++strangers_;
    } else if (!same_mac(proof->mac, guest_mac(token_, caller.challenge, *proof))) {
      ++wrong_tokens_;
      tell(caller.link,
           "rank 0 refused this rank's token. Give all ranks of a run the same VERBCHECK_TOKEN, and each run "
           "a rendezvous of its own");
    } else {
      admit(caller.link, *proof);
    }
    return true;
  }

  void admit(Link& link, const msg::Proof& proof) {
    std::string fault;
    if (proof.size != plan_.size || proof.rank >= plan_.size) {
      fault =
          fmt::format("rank {} was started as one of {}, and rank 0 as one of {}. Give all the same --ranks",
                      proof.rank, proof.size, plan_.size);
    } else if (proof.rank == 0 || members_.contains(proof.rank)) {
      fault = fmt::format("two processes say that they are rank {}. Give each its own --rank", proof.rank);
    }
    if (!fault.empty()) {
      tell(link, fault);
      give_up(fault);
    }
    if (proof.description != digest_of(plan_.description)) {
      disagreement_ = fmt::format(
          "rank {} has a different scenario from rank 0. Give all ranks the same files, parameters, profile, "
          "--repeat and release of verbcheck",
          proof.rank);
    }
    members_.emplace(proof.rank, Member{std::move(link), proof});
  }

  void watch_members() {
    for (auto& [rank, member] : members_) {
      member.link.exchange();
      // A member has nothing to say before its welcome.
      if (member.link.take(0) || member.link.state() != Link::State::open) {
        give_up(fmt::format("lost rank {} before all ranks had met. Its own output may say why", rank));
      }
    }
  }

  std::string absence() const {
    Rank missing = 1;
    while (members_.contains(missing)) ++missing;
    std::string text = fmt::format("rank {} did not arrive within {} ({} of {} ranks did)", missing,
                                   files::format_time(plan_.patience), members_.size() + 1, plan_.size);
    if (strangers_ > 0)
      text += fmt::format("; ignored {} with junk", files::counted(strangers_, "connection"));
    if (wrong_tokens_ > 0) {
      return text + fmt::format("; refused {} with a wrong token. Give all ranks the same VERBCHECK_TOKEN",
                                files::counted(wrong_tokens_, "connection"));
    }
    return text + fmt::format(
                      ". Check that it was started and can reach TCP port {} of this machine, or raise "
                      "--peer-timeout",
                      listener_.port());
  }

  static void tell(Link& link, const std::string& reason) {
    link.send(encode_frame({.message = msg::Abort{reason}}));
  }

  [[noreturn]] void give_up(const std::string& reason) {
    for (auto& [rank, member] : members_) tell(member.link, reason);
    throw EnvironmentError(reason);
  }

  const RankPlan& plan_;
  std::string token_;
  Listener listener_;
  std::optional<PostedInvitation> invitation_;
  std::list<Caller> callers_;
  std::map<Rank, Member> members_;
  std::string disagreement_;
  std::uint64_t strangers_ = 0;
  std::uint64_t wrong_tokens_ = 0;
};

}  // namespace

Instant next_look(Instant deadline, const Interrupted& interrupted) {
  if (interrupted && interrupted()) throw EnvironmentError("interrupted while waiting for the other ranks");
  return std::min(deadline, from_now(std::chrono::milliseconds(50)));
}

std::vector<Link> host_ranks(const RankPlan& plan, const Interrupted& interrupted) {
  return Host(plan).gather(interrupted);
}

}  // namespace verbcheck::real
