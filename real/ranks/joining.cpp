#include <fmt/core.h>

#include <algorithm>

#include "files/quantity.hpp"
#include "real/ranks/invitation.hpp"
#include "real/ranks/rendezvous.hpp"
#include "real/ranks/secrets.hpp"

namespace verbcheck::real {
namespace {

// Rank 0 answers at once, and may take a moment to say that it has given up.
constexpr std::chrono::seconds answer_time{5};

// It comes from a peer that has proved nothing.
std::string printable(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return text;
}

class Guest {
 public:
  Guest(const RankPlan& plan, const Interrupted& interrupted) : plan_(plan), interrupted_(interrupted) {}

  // Rank 0 may not have started yet, and a file may be left from an earlier run, so it keeps trying.
  Link join() {
    do {
      if (std::optional<Link> link = attempt()) return std::move(*link);
      await_any({}, next_look(deadline_, interrupted_));
    } while (Clock::now() < deadline_);
    throw EnvironmentError(fmt::format("rank {} did not find rank 0 within {}: {}", plan_.rank,
                                       files::format_time(plan_.patience), trouble_));
  }

 private:
  std::optional<Invitation> invitation() {
    if (plan_.file.empty()) return Invitation{plan_.host, plan_.port, plan_.token};
    std::string cause;
    std::optional<Invitation> found = read_invitation(plan_.file, cause);
    if (!found) {
      trouble_ = fmt::format(
          "cannot use {}: {}. Check that rank 0 was started and that all ranks share this folder, or give "
          "--rendezvous HOST:PORT",
          plan_.file, cause);
    } else if (!plan_.token.empty()) {
      found->token = plan_.token;
    }
    return found;
  }

  std::optional<Link> attempt() {
    const std::optional<Invitation> to = invitation();
    if (!to) return std::nullopt;
    const std::string place = printable(host_and_port(to->host, to->port));
    const Instant answer_due = std::max(deadline_, from_now(std::chrono::milliseconds(200)));
    std::string cause;
    std::optional<Link> link = dial(to->host, to->port, answer_due, cause);
    if (!link) {
      trouble_ = fmt::format(
          "cannot connect to {}: {}. Check that rank 0 was started there and that no firewall is between, or "
          "raise --peer-timeout",
          place, cause);
      return std::nullopt;
    }
    const auto challenge = await<msg::Challenge>(*link, std::min(answer_due, from_now(answer_time)));
    if (!challenge) {
      trouble_ = fmt::format(
          "what listens on {} is not verbcheck, or is another release: it sent {}. Choose another port",
          place, link->state() == Link::State::junk ? "junk" : "no greeting");
      return std::nullopt;
    }
    prove(*link, *challenge, to->token);
    return link;
  }

  void prove(Link& link, const msg::Challenge& challenge, const std::string& token) {
    if (challenge.version != msg::protocol_version) {
      throw EnvironmentError("rank 0 runs another release of verbcheck. Use the same on all machines");
    }
    msg::Proof proof{random_nonce(), {}, plan_.rank, plan_.size, digest_of(plan_.description)};
    proof.mac = guest_mac(token, challenge, proof);
    link.send(encode_frame({plan_.rank, 0, proof}));
    const auto welcome = await<msg::Welcome>(link, from_now(plan_.patience + answer_time));
    if (!welcome) throw EnvironmentError("lost rank 0 before all ranks had met. Its own output may say why");
    if (!same_mac(welcome->mac, host_mac(token, proof))) {
      throw EnvironmentError("what answers as rank 0 does not know the token. Choose another rendezvous");
    }
  }

  template <class Wanted>
  std::optional<Wanted> await(Link& link, Instant deadline) {
    for (;;) {
      if (const std::optional<Envelope> envelope = link.take(stranger_frame_limit)) {
        if (const auto* abort = std::get_if<msg::Abort>(&envelope->message)) {
          throw EnvironmentError(printable(abort->reason));
        }
        const auto* wanted = std::get_if<Wanted>(&envelope->message);
        return wanted != nullptr ? std::optional(*wanted) : std::nullopt;
      }
      if (link.state() != Link::State::open || Clock::now() >= deadline) return std::nullopt;
      pollfd interest = link.interest();
      await_any({&interest, 1}, next_look(deadline, interrupted_));
      link.exchange();
    }
  }

  const RankPlan& plan_;
  const Interrupted& interrupted_;
  const Instant deadline_ = from_now(plan_.patience);
  std::string trouble_;
};

}  // namespace

Link join_ranks(const RankPlan& plan, const Interrupted& interrupted) {
  return Guest(plan, interrupted).join();
}

}  // namespace verbcheck::real
