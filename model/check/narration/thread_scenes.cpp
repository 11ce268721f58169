// What threads do. An operation is told before it is performed where that can be, since it may end the
// execution.
#include <fmt/core.h>

#include "model/check/narration/narrator.hpp"

namespace verbcheck::model {

void Narrator::step(const ThreadStep& step) {
  last_thread_ = step.thread;
  Operation operation;
  state_.next(step.thread, operation);
  const Site site = state_.site(step.thread);
  const std::size_t own = thread_actor(step.thread);
  if (makes_promise(step)) return tell_promise(step, operation, own);
  const Cpu& cpu = state_.machine().cpu(step.thread);
  if (cpu.awaits_fence || cpu.promise_of(operation) != nullptr) return void(state_.step(step, operation));
  const bool is_told = tell_before(step, operation, own, site);
  if (is_told) tell_manner(step, operation, site);
  Reply reply;
  try {
    reply = state_.step(step, operation);
  } catch (const Violation&) {
    if (!is_told) add(own, site, state_.program().where(site).text);
    throw;
  }
  std::string text = is_told ? std::string() : say_.other(operation, reply, site);
  if (!text.empty()) add(own, site, std::move(text));
}

bool Narrator::tell_before(const ThreadStep& step, const Operation& operation, std::size_t actor, Site site) {
  const Machine& machine = state_.machine();
  const std::string& name = layout_.threads[index_of(step.thread)].name;
  return std::visit(
      Overloaded{
          [&](const op::PostSend& post) {
            return tell_posts(post.qp, {&post.request, 1}, actor, site);
          },
          [&](const op::PostChain& post) { return tell_posts(post.qp, post.requests, actor, site); },
          [&](const op::Poll& poll) { return tell_poll(poll, actor, site); },
          [&](const op::Load& load) {
            return tell_load(step, load.at, load.size, std::nullopt, actor, site);
          },
          [&](const op::Compare& compare) {
            return tell_load(step, compare.at, compare.size, compare.byte, actor, site);
          },
          [&](const op::Store& store) {
            const std::optional<Extent> reached = machine.reach(store.at, store.size, step.all_lines);
            if (!reached) return false;
            const Extent extent = extend_run(actor, site, std::nullopt, *reached);
            Bytes bytes;
            bytes.paint(extent.span, aligned_word(store.pattern, store.at.offset));
            story_.scenes.back().text =
                "store " + Phrases::assignment(say_.place(extent), Phrases::value(bytes, extent.span));
            return true;
          },
          [&](const op::Copy& copy) {
            const auto reached = machine.reach(copy, step);
            if (!reached) return false;
            const Extent extent = extend_run(actor, site, std::nullopt, reached->first);
            story_.scenes.back().text = "copy to " + say_.place(extent);
            return true;
          },
          [&](const op::CpuAtomic& atomic) {
            const std::optional<Extent> word = machine.reach(atomic.at, word_size, true);
            if (!word) return false;
            const std::string old =
                Phrases::value(machine.view(step.thread, *word, step.choice), word->span).value_or("");
            add(actor, site, fmt::format("{}: was {}", state_.program().where(site).text, old));
            if (step.manner == Manner::in_order)
              stored(*word, fmt::format("{} (line {})", name, line_of(site)));
            return true;
          },
          [&](const op::Fail&) {
            // The load that decided an assertion stands for it.
            const std::vector<Loaded>& loads = loads_[step.thread];
            return !loads.empty() && loads.back().site == site && loads.back().scene == last_scene();
          },
          [](const auto&) { return false; },
      },
      operation);
}

bool Narrator::tell_posts(QpId qp, std::span<const SendRequest> requests, std::size_t actor, Site site) {
  const std::vector<QueuePair>& pairs = state_.device().qps();
  if (index_of(qp) >= pairs.size() || requests.empty()) return false;
  const QueuePair& pair = pairs[index_of(qp)];
  const bool has_others = state_.device().node(pair.node).qps.size() > 1;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (pair.slots_used + i >= pair.spec.send_depth) {
      add(actor, site, fmt::format("post {}: queue full", Phrases::kind_of(requests[i])));
      break;
    }
    const std::uint64_t number = pair.requests.next_number() + i;
    posted_.insert({{qp, number}, {posted_.size() + 1, story_.scenes.size()}});
    add(actor, site, say_.post(requests[i], label(qp, number)) + (has_others ? " on " + say_.qp(qp) : ""));
  }
  return true;
}

bool Narrator::tell_poll(const op::Poll& poll, std::size_t actor, Site site) {
  const std::vector<CompletionQueue>& cqs = state_.device().cqs();
  if (index_of(poll.cq) >= cqs.size()) return false;
  const Ring<CqEntry>& entries = cqs[index_of(poll.cq)].entries;
  const std::string text = "poll " + say_.cq(poll.cq) + ": ";
  if (entries.empty() || (last_thread_ && state_.machine().cpu(*last_thread_).has_promises())) {
    add(actor, site, text + "empty");
    return true;
  }
  const Completion& completion = entries.front().completion;
  std::deque<Entry>& told = entries_[{poll.cq, completion.qp}];
  const std::string status =
      completion.status == Status::success ? "" : " " + std::string(name_of(completion.status));
  // A reset can take entries away, and those that are left are the newest.
  std::size_t unpolled = 0;
  for (const CqEntry& entry : entries) unpolled += entry.completion.qp == completion.qp ? 1 : 0;
  while (told.size() > unpolled) told.pop_front();
  if (told.empty()) return false;
  add(actor, site, text + told.front().label + status, told.front().scene);
  told.pop_front();
  state_.device().for_each_deferred(entries.front(), [&](const Event& placement, const DeferredStore& store) {
    if (!store.is_stored) polled_.push_back({store.target.extent, sender_of(placement).name});
  });
  return true;
}

bool Narrator::tell_load(const ThreadStep& step, Address at, ByteCount size, std::optional<std::uint8_t> byte,
                         std::size_t actor, Site site) {
  std::optional<Extent> extent = state_.machine().reach(at, size, step.all_lines);
  if (!extent) return false;
  const Bytes bytes = state_.machine().view(step.thread, *extent, step.choice);
  const std::optional<ByteCount> unlike =
      bytes.first_unlike(byte ? extent->span : Span{}, repeated(byte.value_or(0)));
  std::vector<Loaded>& loads = loads_[step.thread];
  if (!loads.empty() && loads.back().site != site) loads.clear();

  if (byte && !unlike) {
    const Extent matched = extend_run(actor, site, std::nullopt, *extent);
    story_.scenes.back().text = fmt::format("{} == {}", say_.place(matched), *byte);
  } else {
    if (unlike) extent->span = extent->span & Span{*unlike, *unlike + rest_of_line(*unlike)};
    const Span shown = unlike ? Span{*unlike, *unlike + 1} : extent->span;
    const std::string where = unlike
                                  ? fmt::format("{}[{}]", layout_.buffers[index_of(at.buffer)].name, *unlike)
                                  : say_.place(*extent);
    std::string text = fmt::format("{} == {}", where, Phrases::value(bytes, shown).value_or(""));
    // Comparisons of one range with several bytes, as in `filled(...) or filled(...)`, all find the same.
    const Scene* last = story_.scenes.empty() ? nullptr : &story_.scenes.back();
    const bool is_told =
        unlike && last != nullptr && last->actor == actor && last->site == site && last->text == text;
    if (!is_told) add(actor, site, std::move(text));
    std::erase_if(loads, [&](const Loaded& earlier) { return earlier.extent == *extent; });
    if (loads.size() == most_loads_explained) loads.erase(loads.begin());
    loads.push_back({site, *extent, bytes, last_scene(), account_of(*extent, step)});
  }
  const Touch* store = last_store(*extent);
  if (step.choice > 0) story_.scenes.back().note = "<- stale";
  if (store != nullptr && step.choice == 0) story_.scenes.back().cause = store->scene;
  return true;
}

// Line after line of one step or event makes one scene. Returns all that the scene covers.
Extent Narrator::extend_run(std::size_t actor, Site site, std::optional<std::uint64_t> event,
                            const Extent& extent) {
  const bool continues = run_ && run_->scene == last_scene() && story_.scenes.back().actor == actor &&
                         story_.scenes.back().site == site && run_->event == event &&
                         run_->extent.pages == extent.pages && run_->extent.span.end == extent.span.begin &&
                         extent.span.begin % line_size == 0;
  if (continues) {
    run_->extent.span.end = extent.span.end;
    return run_->extent;
  }
  add(actor, site, {});
  run_ = {last_scene(), event, extent};
  return extent;
}

}  // namespace verbcheck::model
