// The lines under a violation's headline: the values involved, and why they were so.
#include <fmt/core.h>

#include "model/check/narration/narrator.hpp"

namespace verbcheck::model {
namespace {

bool will_store_to(const Request& request, const Extent& extent, const Execution& state) {
  const BufferId buffer = state.machine().memory().buffer_of(extent.pages);
  const auto covers = [&](Address at, ByteCount size) {
    return at.buffer == buffer && Span{at.offset, at.offset + size}.overlaps(extent.span);
  };
  bool found = false;
  for (const Span bytes : request.unstored) {
    if (request.pending.has(Stage::result)) {
      for_each_local(request.work.local, bytes, [&](const Segment& sink, ByteCount offset, Span part) {
        found |= covers({sink.at.buffer, sink.at.offset + offset}, part.size());
        return true;
      });
    } else if (request.pending.has(Stage::place)) {
      found |= request.work.opcode == Opcode::write &&
               covers({request.work.remote.buffer, request.work.remote.offset + bytes.begin}, bytes.size());
      for_each_target(request, bytes,
                      [&](const Target&, const Extent& target, Span) { found |= target.overlaps(extent); });
    }
  }
  return found || (request.pending.has(Stage::atomic_store) && covers(request.work.remote, word_size));
}

}  // namespace

std::string Narrator::name_of_request(QpId qp, std::uint64_t number) const {
  const Request& request = *state_.device().find(qp, number);
  return fmt::format("{} {} (line {})", Phrases::kind_of(request.work), label(qp, number),
                     line_of(request.site));
}

const Narrator::Deferred& Narrator::sender_of(const Event& placement) const {
  return deferred_.at(
      {id_at<QpId>(placement.owner), state_.device().deferred_store(placement).first_of_send});
}

std::optional<std::string> Narrator::store_on_its_way(const Extent& extent,
                                                      std::optional<ThreadId> loader) const {
  const Device& device = state_.device();
  for (const GpuStore& store : device.gpu_stores()) {
    if (store.extent.overlaps(extent)) return "the NIC's store to it has not reached the GPU yet";
  }
  for (std::size_t i = 0; i < device.qps().size(); ++i) {
    std::optional<std::string> deferred;
    device.for_each_deferred(id_at<QpId>(i), [&](const Event& placement, const DeferredStore& store) {
      if (!deferred && !store.is_stored && store.target.extent.overlaps(extent))
        deferred = sender_of(placement).name + " need not store it until its completion is polled";
    });
    if (deferred) return deferred;
    const Ring<Request>& requests = device.qps()[i].requests;
    for (std::uint64_t number = requests.first_number(); number < requests.next_number(); ++number) {
      if (will_store_to(requests[number], extent, state_))
        return name_of_request(id_at<QpId>(i), number) + " has not stored it yet";
    }
  }
  for (std::size_t i = 0; i < state_.thread_count(); ++i) {
    if (id_at<ThreadId>(i) != loader && state_.machine().store_queue(id_at<ThreadId>(i)).overlaps(extent)) {
      return layout_.threads[i].name + "'s store to it is not visible yet";
    }
  }
  return std::nullopt;
}

std::string Narrator::account_of(const Extent& extent, std::optional<ThreadStep> load) const {
  if (load && load->choice > 0) return "the load was made ahead of an earlier one";
  const std::optional<std::string> coming =
      store_on_its_way(extent, load ? std::optional{load->thread} : std::nullopt);
  if (load && state_.machine().store_queue(load->thread).overlaps(extent))
    return "that is the thread's own store";
  const Touch* last = last_store(extent);
  if (last == nullptr) return coming.value_or("nothing has stored to it");
  return last->by + " stored it last" + (coming ? ", and " + *coming : "");
}

void Narrator::explain_load(const Extent& extent, const Bytes& seen, const std::string& account) {
  const std::string value = Phrases::value(seen, extent.span).value_or("mixed bytes");
  story_.details.push_back(fmt::format("{} holds {}; {}", say_.place(extent, true), value, account));
}

void Narrator::explain_source(ThreadId thread) {
  if (!run_) return;
  const Device& device = state_.device();
  const Request* reader = device.still_reading(state_.machine().node_of(thread), run_->extent);
  for (const auto& [where, posted] : posted_) {
    if (reader != nullptr && device.find(where.first, where.second) == reader) {
      story_.details.push_back(name_of_request(where.first, where.second) +
                               " may read its source until it completes");
    }
  }
}

void Narrator::explain_deadlock() {
  const Device& device = state_.device();
  for (std::size_t i = 0; i < state_.thread_count(); ++i) {
    const auto thread = id_at<ThreadId>(i);
    if (!state_.is_running(thread)) continue;
    const Site site = state_.site(thread);
    add(thread_actor(thread), site, state_.program().where(site).text).note = "STUCK";
    Operation operation;
    state_.next(thread, operation);
    if (const auto* load = std::get_if<op::Load>(&operation)) {
      const std::optional<Extent> extent = state_.machine().reach(load->at, load->size, false);
      if (extent)
        explain_load(*extent, state_.machine().view(thread, *extent),
                     account_of(*extent, ThreadStep{thread}));
    }
  }
  for (std::size_t i = 0; i < device.cqs().size(); ++i) {
    const CompletionQueue& cq = device.cqs()[i];
    if (cq.entries.empty() || cq.arming == Arming::none) continue;
    story_.details.push_back(say_.cq(id_at<CqId>(i)) +
                             " is armed, but an entry that is already in it raises no event");
  }
  for (std::size_t i = 0; i < device.qps().size(); ++i) {
    const QueuePair& pair = device.qps()[i];
    if (pair.state == QpState::absent || pair.slots_used < pair.spec.send_depth) continue;
    const bool is_for_good = pair.slots_unreported == pair.slots_used;
    story_.details.push_back(fmt::format(
        "{}'s send queue {} is full{}", layout_.nodes[index_of(pair.node)].name, say_.qp(id_at<QpId>(i)),
        is_for_good ? " of unsignaled requests, which no poll can free" : ""));
  }
  for (const Remark& remark : state_.stranded_requests()) {
    story_.details.push_back(fmt::format("line {}: {}", line_of(remark.site), remark.message));
  }
}

}  // namespace verbcheck::model
