// Where a CPU does things out of their order: a note on the scene, and the rule under the headline.
#include <fmt/core.h>

#include "model/check/narration/narrator.hpp"
#include "model/host/cpu_step.hpp"

namespace verbcheck::model {

void Narrator::reordered(std::string note, std::string explanation) {
  constexpr std::size_t most_explained = 3;
  story_.scenes.back().note = std::move(note);
  if (reorderings_.size() < most_explained && std::ranges::count(reorderings_, explanation) == 0)
    reorderings_.push_back(std::move(explanation));
}

void Narrator::tell_promise(const ThreadStep& step, const Operation& passed, std::size_t actor) {
  const Promise promise = state_.offers(step.thread, passed).at(step.choice).promise;
  const std::string& name = layout_.threads[index_of(step.thread)].name;
  if (!tell_before({step.thread, true}, promise.operation, actor, promise.site))
    add(actor, promise.site, state_.program().where(promise.site).text);
  if (!promise.target.span.empty() && !promise.only_loads) stored(promise.target, name);
  const int passed_line = line_of(state_.site(step.thread));
  reordered(
      fmt::format("<- passes line {}", passed_line),
      fmt::format("{}'s {} (line {}) was made before its earlier {} (line {}); on Arm, only a dependency, "
                  "a release or a fence keeps it behind",
                  name,
                  is_post(promise.operation) ? "post"
                  : promise.only_loads       ? "atomic's load"
                                             : "store",
                  line_of(promise.site), is_post(passed) ? "post" : "load", passed_line));
  state_.step(step, passed);
}

// The step has just been told, and is yet to be made.
void Narrator::tell_manner(const ThreadStep& step, const Operation& operation, Site site) {
  const std::string& name = layout_.threads[index_of(step.thread)].name;
  const bool is_copy = std::holds_alternative<op::Copy>(operation);
  if (step.choice > 0 && (is_copy || is_post(operation) || step.manner == Manner::split)) {
    reordered("<- stale",
              fmt::format("{} loaded an old value on line {}; on Arm, {} can pass earlier loads", name,
                          line_of(site), is_post(operation) ? "the load of inline data" : "a load"));
  } else if (!step.part.empty()) {
    reordered("<- out of order",
              fmt::format("{}'s copy (line {}) loads in any order, 8 bytes at a time", name, line_of(site)));
  }
}

// The drain has a scene, or shares that of its store.
void Narrator::tell_passing_store(const Event& drain) {
  const auto& stores = state_.machine().store_queue(id_at<ThreadId>(drain.owner)).stores();
  const std::string& name = layout_.threads[drain.owner].name;
  const QueuedStore& store = stores[drain.item];
  if (store.write_combining) return;
  if (store.grain == Grain::word && is_piece(drain))
    return reordered("<- before the rest", name + "'s copy stores in any order, 8 bytes at a time");

  const auto earlier = std::span(stores).first(drain.item);
  const auto passed = std::ranges::find(earlier, false, &QueuedStore::write_combining);
  if (passed == earlier.end() && drain.bytes.begin == 0) return;
  const QueuedStore& behind = passed != earlier.end() ? *passed : store;
  const char* const rule =
      behind.on_gpu ? "a store to GPU memory can be passed" : "on Arm, a store can be passed";
  reordered(
      "<- passes an earlier store",
      fmt::format("{}'s {} {} was not visible before its later store; {} until a release or a fence", name,
                  behind.is_atomic ? "atomic on" : "store to", say_.place(behind.extent, true), rule));
}

bool Narrator::is_piece(const Event& drain) const {
  const QueuedStore& store = state_.machine().store_queue(id_at<ThreadId>(drain.owner)).stores()[drain.item];
  const ByteCount end = store.extent.span.begin + drain.bytes.end;
  return store.follows_sibling || drain.bytes.begin > 0 ||
         (end != store.extent.span.end && end % line_size != 0);
}

}  // namespace verbcheck::model
