#include "model/fabric/flows.hpp"

#include <algorithm>
#include <utility>

namespace verbcheck::model::fabric {
namespace {

enum Step : std::uint32_t { transfer_ends, sharing_is_due };

}  // namespace

Flows::Flows(EventQueue& event_queue, BusyTimes& busy_times, bool has_pause_frames)
    : event_queue_(event_queue), busy_times_(busy_times), may_have_queues_(has_pause_frames) {
  if (has_pause_frames) pause_frames_.emplace(sharing_);
}

LinkId Flows::add_link(const LinkSpec& spec) {
  const double rate = std::min(spec.capacity, spec.limit);
  links_.push_back({.resource = spec.resource,
                    .rate = rate,
                    .time_per_byte = 1 / spec.capacity,
                    .buffer = spec.buffer,
                    .spare = spec.is_shared ? rate * (1 + 1e-9) : never});
  const LinkId id = sharing_.add_link(rate);
  if (pause_frames_) pause_frames_->add_link(id, spec.buffer);
  return id;
}

PathId Flows::add_path(const PathSpec& spec) {
  Path& path = paths_.emplace_back(Path{.spec = spec});
  for (const LinkId id : spec.links) {
    const Link& link = links_[index_of(id)];
    const auto crossings = link.spare != never ? std::ranges::count(spec.links, id) : 1;
    path.full_rate = std::min(path.full_rate, link.rate / static_cast<double>(crossings));
  }
  // Pause frames act through the senders' links, and take the place of sharing on the later hops.
  for (std::size_t hop = 0; pause_frames_ && hop < spec.hops.size(); ++hop) {
    Link& link = links_[index_of(spec.hops[hop])];
    link.is_contended = hop == 0;
    link.spare = never;
  }
  return id_at<PathId>(paths_.size() - 1);
}

// Reserves room on its links for one more transfer than the path has ever had.
void Flows::claim_links(PathId id) {
  Path& path = paths_[index_of(id)];
  std::vector<PathId> affected;
  for (const LinkId crossed : path.spec.links) {
    Link& link = links_[index_of(crossed)];
    if (link.is_contended || link.spare == never) continue;
    if (path.most_transfers == 0) link.paths.push_back(id);
    link.spare -= path.full_rate;
    if (link.spare >= 0) continue;
    link.is_contended = true;
    may_have_queues_ |= link.buffer > 0;
    for (const PathId other : std::exchange(link.paths, {})) affected.push_back(other);
  }
  ++path.most_transfers;
  for (const PathId other : affected) rebundle(other);
}

BundleId Flows::bundle_of(PathId id) {
  Path& path = paths_[index_of(id)];
  if (path.bundle) return *path.bundle;
  const PathSpec& spec = path.spec;
  std::vector<LinkId> contended;
  for (const LinkId link : spec.links) {
    if (links_[index_of(link)].is_contended) contended.push_back(link);
  }
  // The hops that set bundles apart: all with pause frames, and otherwise the first, if a backlog can form
  // there.
  std::vector<LinkId> hops = spec.hops;
  if (!pause_frames_ && !hops.empty()) hops.resize(links_[index_of(hops.front())].is_contended ? 1 : 0);
  // As SimGrid weighs a Comm: a flow that has come further gets less of a link.
  const double weight = spec.latency > 0 ? 1000 / spec.latency : 1;

  const auto fresh = id_at<BundleId>(bundles_.size());
  const BundleKey key{contended, hops, weight, path.full_rate, spec.is_copy};
  const BundleId found = contended.empty() ? fresh : bundle_ids_.try_emplace(key, fresh).first->second;
  if (found == fresh) {
    sharing_.add_bundle(contended, weight, path.full_rate);
    if (pause_frames_) pause_frames_->add_bundle(fresh, hops);
    const auto first_hop = hops.empty() ? std::nullopt : std::optional(hops.front());
    bundles_.push_back(std::make_unique<Bundle>(Bundle{path.full_rate, first_hop, spec.is_copy}));
  }
  path.bundle = found;
  return found;
}

// One more of the path's links has become contended.
void Flows::rebundle(PathId id) {
  const std::optional<BundleId> old_id = std::exchange(paths_[index_of(id)].bundle, std::nullopt);
  if (!old_id || paths_[index_of(id)].transfers == 0) return;
  const BundleId new_id = bundle_of(id);
  if (new_id == *old_id) return;

  Bundle& old = bundle(*old_id);
  catch_up(old);
  catch_up(bundle(new_id));
  const double backlog_of_each = old.backlog / static_cast<double>(old.transfers.size());
  const Transfer* kept_end =
      std::remove_if(old.transfers.begin(), old.transfers.end(), [&](const Transfer& transfer) {
        if (transfer.path != id) return false;
        old.ends -= transfer.end + transfer.following;
        old.backlog -= backlog_of_each;
        add_transfer(new_id, transfer, transfer.end - old.progress);
        bundle(new_id).backlog += backlog_of_each;
        return true;
      });
  old.transfers.resize(kept_end - old.transfers.begin());
  std::make_heap(old.transfers.begin(), old.transfers.end());
  recount(*old_id);
  recount(new_id);
}

void Flows::start(PathId id, double bytes, const Alarm& done, double following) {
  Path& path = paths_[index_of(id)];
  if (path.full_rate == never || bytes == 0) return event_queue_.after(0, done);
  if (path.transfers == path.most_transfers) claim_links(id);
  ++path.transfers;
  const BundleId joined = path.bundle ? *path.bundle : bundle_of(id);
  catch_up(bundle(joined));
  add_transfer(joined, {0, next_order_++, bytes, following, id, done}, bytes);
  recount(joined);
}

// The caller must have called catch_up on the bundle.
[[gnu::always_inline]] inline void Flows::add_transfer(BundleId id, const Transfer& transfer,
                                                       double bytes_left) {
  Bundle& flows = bundle(id);
  if (flows.transfers.empty()) flows.progress = flows.ends = 0;
  const double end = flows.progress + bytes_left;
  flows.ends += end + transfer.following;
  flows.transfers.push_back(
      {end, transfer.order, transfer.bytes, transfer.following, transfer.path, transfer.done});
  if (flows.transfers.size() > 1) std::push_heap(flows.transfers.begin(), flows.transfers.end());
}

void Flows::on_alarm(std::uint32_t step, std::uint32_t owner, std::uint64_t) {
  if (step == sharing_is_due) return share();
  if (event_queue_.now() == bundles_[owner]->alarm_time) end_transfers(id_at<BundleId>(owner));
}

inline void Flows::catch_up(Bundle& flows) const {
  const double time = event_queue_.now() - std::exchange(flows.updated, event_queue_.now());
  if (time == 0) return;
  flows.progress += flows.rate * time;
  const double unsent = flows.ends - flows.counted * flows.progress;
  flows.backlog = std::min(unsent, flows.backlog + flows.counted * (flows.full_rate - flows.rate) * time);
}

// An alarm that has become too early is kept, and sets the next when it is due. That keeps the event queue
// short.
inline void Flows::set_alarm(BundleId id) {
  Bundle& flows = bundle(id);
  if (flows.transfers.empty()) return;
  const double time = std::max(event_queue_.now(),
                               flows.updated + (flows.transfers.front().end - flows.progress) / flows.rate);
  if (time >= flows.alarm_time) return;
  flows.alarm_time = time;
  event_queue_.at(time, {this, transfer_ends, static_cast<std::uint32_t>(id)});
}

void Flows::end_transfers(BundleId id) {
  Bundle& flows = bundle(id);
  flows.alarm_time = never;
  catch_up(flows);
  // Rounding can leave this much of a transfer that has ended.
  const double rounding_error = 1e-15 * (flows.rate * event_queue_.now() + flows.progress) + 1e-9;
  flows.is_ending = true;
  while (!flows.transfers.empty() && flows.transfers.front().end <= flows.progress + rounding_error) {
    if (flows.transfers.size() > 1) std::pop_heap(flows.transfers.begin(), flows.transfers.end());
    const Transfer& transfer = flows.transfers.back();
    flows.transfers.pop_back();
    flows.ends -= transfer.end + transfer.following;
    Path& path = paths_[index_of(transfer.path)];
    --path.transfers;
    if (path.uncharged_bytes == 0) uncharged_.push_back(transfer.path);
    path.uncharged_bytes += transfer.bytes;
    transfer.done.ring();
  }
  flows.is_ending = false;
  recount(id);
}

inline void Flows::recount(BundleId id) {
  Bundle& flows = bundle(id);
  if (flows.is_ending) return;
  const auto count = static_cast<std::uint32_t>(flows.transfers.size());
  count == flows.counted ? set_alarm(id) : change_count(id, count);
}

void Flows::change_count(BundleId id, std::uint32_t count) {
  Bundle& flows = bundle(id);
  sharing_.set_flows(id, count);
  const double rate = sharing_.rate(id);
  if (!flows.is_copy) meter_.add_rate(event_queue_.now(), rate * count - flows.rate * flows.counted);
  flows.rate = rate;
  flows.counted = count;
  if (count == 0) flows.ends = flows.backlog = 0;
  if (pause_frames_) pause_frames_->update_load(id);
  if (sharing_.is_solved() && !pause_frames_) return set_alarm(id);
  if (recounted_.empty()) event_queue_.after(0, {this, sharing_is_due});
  recounted_.push_back(id);
}

void Flows::share() {
  double change = 0;
  ++sharings_;
  for (const BundleId id : pause_frames_ ? pause_frames_->solve() : sharing_.solve()) {
    Bundle& flows = bundle(id);
    catch_up(flows);
    const double before = std::exchange(flows.rate, sharing_.rate(id));
    if (!flows.is_copy) change += (flows.rate - before) * flows.counted;
    if (flows.rate > before) set_alarm(id);
  }
  meter_.add_rate(event_queue_.now(), change);
  for (const BundleId id : recounted_) set_alarm(id);
  recounted_.clear();
}

std::uint32_t Flows::transfers_on(LinkId link) const {
  std::uint32_t count = sharing_.flows_on(link);
  for (const PathId path : links_[index_of(link)].paths) count += paths_[index_of(path)].transfers;
  return count;
}

void Flows::charge_links() {
  for (const PathId id : uncharged_) {
    Path& path = paths_[index_of(id)];
    const double bytes = std::exchange(path.uncharged_bytes, 0);
    for (const LinkId link : path.spec.links)
      busy_times_.charge(resource_of(link), bytes * links_[index_of(link)].time_per_byte);
  }
  uncharged_.clear();
}

[[gnu::noinline]] double Flows::queue_delay(std::span<const LinkId> links) {
  double delay = 0;
  for (const LinkId link : links) delay += queue_delay(link);
  return delay;
}

inline double Flows::queue_delay(LinkId link) {
  if (pause_frames_ ? pause_frames_->wait(link) == 0 : !sharing_.is_full(link)) return 0;
  const double delay = pause_frames_ ? wait_behind_pauses(link) : wait_at_full_link(link);
  busy_times_.note_queue_delay(resource_of(link), delay);
  return delay;
}

// Each bundle's backlog waits at its bottleneck.
[[gnu::noinline]] double Flows::wait_at_full_link(LinkId link) {
  const double buffer = links_[index_of(link)].buffer;
  double bytes = 0;
  for (const BundleId id : sharing_.bundles_on(link)) {
    Bundle& flows = bundle(id);
    if (flows.first_hop == link || sharing_.bottleneck(id) != link) continue;
    catch_up(flows);
    bytes += std::max(0.0, flows.backlog);
    if (bytes >= buffer) break;
  }
  return std::min(bytes, buffer) / links_[index_of(link)].rate;
}

// Each bundle's backlog fills the queues on its path from the last one backwards. Once this one is full, it
// is taken to stay so until the shares change.
[[gnu::noinline]] double Flows::wait_behind_pauses(LinkId link) {
  const PauseFrames& pauses = pause_frames_.value();
  const double longest = pauses.wait(link);
  if (links_[index_of(link)].filled_at == sharings_) return longest;
  double load = 0;
  double bytes = 0;
  for (const BundleId id : pauses.bundles_on(link)) {
    Bundle& flows = bundle(id);
    catch_up(flows);
    const double rate = flows.rate * flows.counted;
    load += rate;
    bytes += std::clamp(flows.backlog - rate * pauses.wait_after(id, link), 0.0, rate * longest);
  }
  if (bytes == 0) return 0;
  if (bytes >= load * longest * (1 - 1e-9)) links_[index_of(link)].filled_at = sharings_;
  return bytes / load;
}

}  // namespace verbcheck::model::fabric
