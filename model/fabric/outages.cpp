// What faults do to requests: loss, links and ports that are down, and the death of a node.
#include <fmt/core.h>

#include "files/quantity.hpp"
#include "model/fabric/nics.hpp"

namespace verbcheck::model::fabric {
namespace {

constexpr std::uint64_t shortest_flap_ns = 1'000'000;
constexpr std::uint64_t longest_flap_ns = 3'000'000'000;
// The others are spread over the orders of magnitude, and so mostly end before the retries do.
constexpr double likelihood_of_even_flap = 0.5;
constexpr std::uint64_t victim_choices = 1 << 16;
constexpr std::size_t most_forced_losses = 1 << 20;

constexpr ChoiceKinds losses{ChoiceKind::lost_datagram, ChoiceKind::lost_ack};

}  // namespace

bool Nics::is_exposed(QpId qp, QpId responder) const {
  const std::vector<bool>& exposed = options_.faults.exposed;
  return (exposed.empty() || (index_of(qp) < exposed.size() && exposed[index_of(qp)])) &&
         world_.device().exists(qp) && world_.device().exists(responder);
}

ChoiceKinds Nics::possible_faults(Stage stage, RequestRef ref) {
  const Device& device = world_.device();
  const QueuePair& queue = queue_of(ref.qp);
  const Request& request = queue.requests[ref.number];
  if (is_local(request.work.opcode) || !is_exposed(ref.qp, request.responder)) return {};
  const QueuePair& responder = queue_of(request.responder);
  const ChoiceKinds kinds = options_.faults.kinds;
  ChoiceKinds possible;
  possible.set(ChoiceKind::dead_peer,
               kinds.has(ChoiceKind::dead_peer) && !world_.mortal_nodes(queue.node, responder.node).empty());
  if (world_.port_of(queue) != world_.port_of(responder) && !is_cut_off(ref.qp, request.responder)) {
    const bool is_timed = queue.spec.service == Service::rc && queue.spec.ack_timeout.count() != never;
    possible.set(ChoiceKind::port_flap,
                 kinds.has(ChoiceKind::port_flap) && (world_.may_flap(queue) || world_.may_flap(responder)));
    possible.set(ChoiceKind::link_down, is_timed && request.pending.has(Stage::complete));
    possible.set(ChoiceKind::lost_ack,
                 is_timed && stage == Stage::complete && is_message(request.work.opcode));
    possible.set(ChoiceKind::lost_datagram,
                 device.allows({EventKind::lose_datagram, static_cast<std::uint32_t>(ref.qp), ref.number}));
  }
  return possible & kinds;
}

// For a port, the answer is how long it is down, and in the lowest bit at which end.
std::uint64_t Nics::draw_fault(ChoiceKind kind, Random& random) const {
  if (kind == ChoiceKind::dead_peer) return 1 + random.below(victim_choices);
  if (kind != ChoiceKind::port_flap) return 1;
  const std::uint64_t time = random.chance(likelihood_of_even_flap)
                                 ? shortest_flap_ns + random.below(longest_flap_ns - shortest_flap_ns)
                                 : random.scale(shortest_flap_ns, longest_flap_ns);
  return 2 * time + random.below(2);
}

bool Nics::meets_fault(Stage stage, Step step, RequestRef ref) {
  const auto owner = static_cast<std::uint32_t>(ref.qp);
  const Request& request = queue_of(ref.qp).requests[ref.number];
  const QpId responder = request.responder;
  if (is_local(request.work.opcode)) return false;
  if (stage == Stage::complete) {
    if (request.has_failed() || !request.rules.has(Rule::acknowledged)) return false;
    // An acknowledgement also covers all earlier requests.
    const std::optional<std::uint64_t> lost = pair_of(ref.qp).unacknowledged;
    if (lost && *lost <= ref.number) pair_of(ref.qp).unacknowledged.reset();
    if (lost && *lost < ref.number) at(world_.now(), Step::complete_early, {ref.qp, *lost});
    if (request.pending.has(Stage::refetch)) perform({EventKind::refetch, owner, ref.number});
  }
  if (!request.is_due(stage) || request.has_failed()) return false;

  if (Stages& asked = flight_of(ref).asked_fault; !asked.has(stage)) {
    asked.add(stage);
    ChoiceKinds kinds = possible_faults(stage, ref);
    const bool is_forced = options_.faults.at.has_value();
    if (is_forced)
      kinds = forced_losses_.empty() ? ChoiceKinds{} : kinds & ChoiceKinds{forced_losses_.back()};
    const auto fault =
        fault_pace_.offer(kinds, request_name(ref).key({}, stage).numbers, is_forced,
                          [this](ChoiceKind kind, Random& random) { return draw_fault(kind, random); });
    if (fault) {
      if (is_forced) forced_losses_.pop_back();
      const bool is_resent = fault->key.kind == ChoiceKind::lost_ack;
      const double wait = is_resent ? retry_period(ref, request, queue_of(ref.qp).spec.ack_timeout) : 0;
      inject(*fault, ref.qp, responder, ref);
      at(world_.now() + wait, step, ref);
      return true;
    }
  }
  const double end = outage_end(ref.qp, responder);
  return (end > world_.now() || flight_of(ref).has_lost_link) && times_out(step, ref, end);
}

bool Nics::force_fault(std::uint64_t number) {
  pairs_.resize(world_.device().qps().size());
  std::vector<QpId> linked;
  std::vector<QpId> reliable;
  for (std::size_t i = 0; i < pairs_.size(); ++i) {
    const auto qp = id_at<QpId>(i);
    const QueuePair& queue = queue_of(qp);
    const QpId peer = queue.peer.value_or(qp);
    const bool is_local = queue.peer && world_.port_of(queue) == world_.port_of(queue_of(peer));
    if (!is_exposed(qp, peer) || is_local || is_cut_off(qp, peer)) continue;
    if (world_.may_flap(queue)) linked.push_back(qp);
    if (queue.spec.service == Service::rc && queue.peer) reliable.push_back(qp);
  }
  ChoiceKinds kinds = losses;
  kinds.set(ChoiceKind::dead_peer, !world_.mortal_nodes({}, {}).empty());
  kinds.set(ChoiceKind::port_flap, !linked.empty());
  kinds.set(ChoiceKind::link_down, !reliable.empty());
  std::vector<ChoiceKind> possible = all_of<ChoiceKind>();
  std::erase_if(possible, [&](ChoiceKind kind) { return !(kinds & options_.faults.kinds).has(kind); });
  if (possible.empty()) return false;

  Random random(world_.chooser.style(ChoiceKind::dead_peer).bits() + number);
  const ChoiceKind kind = possible[random.below(possible.size())];
  if (losses.has(kind)) {
    forced_losses_.push_back(kind);
    return forced_losses_.size() < most_forced_losses;
  }
  const ChoiceKey key{kind, {~0ULL, number}};
  const std::uint64_t answer = world_.chooser.choose(key, [&](Random& own) { return draw_fault(kind, own); });
  if (answer == 0) return false;
  const std::vector<QpId>& targets = kind == ChoiceKind::link_down ? reliable : linked;
  const QpId qp = kind == ChoiceKind::dead_peer ? QpId{} : targets[random.below(targets.size())];
  inject({key, answer}, qp, kind == ChoiceKind::link_down ? queue_of(qp).peer.value_or(qp) : qp,
         std::nullopt);
  return true;
}

void Nics::inject(const Decision& fault, QpId qp, QpId responder, std::optional<RequestRef> ref) {
  may_have_errors_ = true;
  pairs_.resize(world_.device().qps().size());
  const ChoiceKind kind = fault.key.kind;
  const std::optional<double> duration = options_.faults.duration;
  const auto lasting = [](double time) { return "for " + files::format_time(Nanoseconds{time}); };
  Cause cause{fault.key};
  if (ref) cause.sites.push_back(post_of(*ref, "posted"));
  const std::string occasion = ref && !losses.has(kind) ? ", while " + describe(*ref) + " is on its way" : "";

  if (kind == ChoiceKind::dead_peer) {
    const std::vector<NodeId> nodes =
        ref ? world_.mortal_nodes(queue_of(qp).node, queue_of(responder).node) : world_.mortal_nodes({}, {});
    const NodeId victim = nodes[fault.answer % nodes.size()];
    cause.message = world_.node_name(victim) + " dies";
    recover_soon(victim);
    world_.happen({EventKind::kill_node, static_cast<std::uint32_t>(victim)});
  } else if (kind == ChoiceKind::port_flap) {
    const bool is_own =
        world_.may_flap(queue_of(qp)) && (fault.answer % 2 == 0 || !world_.may_flap(queue_of(responder)));
    const QueuePair& end = queue_of(is_own ? qp : responder);
    const NodeId host = world_.host_of(end.node);
    const double time = duration.value_or(static_cast<double>(fault.answer >> 1));
    cause.message =
        fmt::format("the port of {} is down {}", world_.wiring.nic_name(host, end.spec.nic), lasting(time));
    ports_down_[world_.port_of(end)] = world_.now() + time;
    at(world_.now() + time, Step::port_up, {id_at<QpId>(index_of(host)), end.spec.nic});
    world_.set_port(host, end.spec.nic, false);
  } else if (kind == ChoiceKind::link_down) {
    cause.message = fmt::format("the link of queue pair {} is down {}", world_.qp_name(qp),
                                duration ? lasting(*duration) : "until the retries run out");
    set_link(qp, responder, world_.now() + duration.value_or(never));
  } else if (ref) {
    cause.message = inject_loss(kind, *ref);
  }
  cause.message += occasion;
  faults_.push_back({std::string(name_of(kind)), Nanoseconds{world_.now()}, cause.message});
  world_.chooser.explain(std::move(cause));
}

std::string Nics::inject_loss(ChoiceKind kind, RequestRef ref) {
  const bool is_ack = kind == ChoiceKind::lost_ack;
  const std::string subject = (is_ack ? "the acknowledgement of " : "") + describe(ref);
  const Event loss{is_ack ? EventKind::lose_ack : EventKind::lose_datagram,
                   static_cast<std::uint32_t>(ref.qp), ref.number};
  if (is_ack) pair_of(ref.qp).unacknowledged = ref.number;
  // The device has no event for the repeat of inline data, which only takes time.
  if (world_.device().allows(loss)) perform(loss);
  return subject + " is lost";
}

// The time is in the past, unless the link between the two is down now.
double Nics::outage_end(QpId qp, QpId responder) const {
  double end = pairs_[index_of(qp)].down_until;
  if (ports_down_.empty() || !is_exposed(qp, responder)) return end;
  const std::array ports{world_.port_of(queue_of(qp)), world_.port_of(queue_of(responder))};
  for (const std::size_t port : ports) {
    const auto down = ports_down_.find(port);
    if (down != ports_down_.end() && ports[0] != ports[1]) end = std::max(end, down->second);
  }
  return end;
}

void Nics::set_link(QpId qp, QpId responder, double down_until) {
  pair_of(qp).down_until = down_until;
  if (index_of(responder) < pairs_.size()) pair_of(responder).down_until = down_until;
}

bool Nics::times_out(Step step, RequestRef ref, double outage_end) {
  const Device& device = world_.device();
  const QueuePair& queue = queue_of(ref.qp);
  const Request& request = queue.requests[ref.number];
  const QpId responder = request.responder;
  Flight& flight = flight_of(ref);
  const auto loses = [&](EventKind kind) {
    const Event event{kind, static_cast<std::uint32_t>(ref.qp), ref.number};
    if (!device.allows(event)) return false;
    if (outage_end == never) set_link(ref.qp, responder, 0);
    perform(event);
    after(world_.costs.dma_write, step == Step::deliver ? Step::complete : step, ref);
    return true;
  };
  if (queue.spec.service != Service::rc) return loses(EventKind::lose_datagram) || loses(EventKind::give_up);

  const Retries retries = device.retries(queue, request, false);
  const double period = retry_period(ref, request, retries.timer);
  if (flight.has_lost_link && (loses(EventKind::lose_link) || loses(EventKind::give_up))) return true;
  if (flight.has_lost_link || !retries.waits) {
    // An earlier request fails first, or none can fail. So this one waits for the end of the outage.
    flight.has_lost_link = false;
    if (outage_end != never) {
      at(outage_end, step, ref);
      return true;
    }
    if (flight.timeouts > retries.waits.value_or(retry_for_ever)) {
      set_link(ref.qp, responder, 0);
      return false;
    }
  }
  flight.has_lost_link = ++flight.timeouts >= retries.waits.value_or(unlimited);
  charge_retry(ref.qp, request.earlier.has(Stage::complete) ? 0 : period);
  mark(ref, RequestPhase::retried);
  at(world_.now() + (period == never ? longest_flap_ns : period), step, ref);
  return true;
}

void Nics::bring_up(NodeId host, std::uint32_t nic) {
  ports_down_.erase(world_.wiring.port_of(host, nic));
  world_.set_port(host, nic, true);
  for (const QpId qp : occupied()) wake_refused(qp);
}

}  // namespace verbcheck::model::fabric
