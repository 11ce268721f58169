#pragma once

#include <deque>
#include <map>

#include "model/check/narration/phrases.hpp"
#include "model/check/story.hpp"

namespace verbcheck::model {

// Makes the moves of an execution, and writes down what a reader needs of each.
class Narrator {
 public:
  explicit Narrator(Execution& state) : state_(state), layout_(state.program().layout()), say_(state) {}

  // Records the move, and then throws Violation if it causes one.
  void make(const Move& move);

  Story tell();
  Story tell(const Violation& violation, const std::vector<Extent>& loaded_at_end);

 private:
  struct Posted {
    std::size_t label;
    std::size_t scene;
  };

  // Bytes that a scene stored.
  struct Touch {
    Extent extent;
    std::size_t scene;
    std::string by;
  };

  struct Entry {
    std::size_t scene;
    std::string label;
  };

  struct Deferred {
    std::string label;
    std::string name;
    std::size_t actor;
    Site site;
    std::size_t scene;
  };

  // The lines that a scene covers, which the next move may extend.
  struct Run {
    std::size_t scene;
    std::optional<std::uint64_t> event;  // Tells events apart; unset for a thread's step.
    Extent extent;
  };

  struct Loaded {
    Site site;
    Extent extent;
    Bytes bytes;
    std::size_t scene;
    std::string account;
  };

  // An event, with the state of its request before the event.
  struct Telling {
    const Event& event;
    const Request& request;
    std::string label;
    std::size_t actor;
    std::size_t post_scene;
  };

  static constexpr std::size_t most_loads_explained = 3;

  // narrator.cpp
  std::size_t thread_actor(ThreadId thread);
  std::size_t nic_actor(NodeId from, NodeId to);
  std::size_t actor(const Actor& wanted);
  Scene& add(std::size_t actor, Site site, std::string text, std::optional<std::size_t> cause = {});
  std::size_t last_scene() const { return story_.scenes.size() - 1; }
  std::string label(QpId qp, std::uint64_t number) const;
  int line_of(Site site) const { return state_.program().where(site).line; }
  void stored(const Extent& extent, std::string by);
  const Touch* last_store(const Extent& extent) const;
  void order_actors();

  // thread_scenes.cpp. Those that return false have told nothing.
  void step(const ThreadStep& step);
  bool tell_before(const ThreadStep& step, const Operation& operation, std::size_t actor, Site site);
  bool tell_posts(QpId qp, std::span<const SendRequest> requests, std::size_t actor, Site site);
  bool tell_poll(const op::Poll& poll, std::size_t actor, Site site);
  bool tell_load(const ThreadStep& step, Address at, ByteCount size, std::optional<std::uint8_t> byte,
                 std::size_t actor, Site site);
  Extent extend_run(std::size_t actor, Site site, std::optional<std::uint64_t> event, const Extent& extent);

  // event_scenes.cpp
  void happen(const Event& event);
  Scene& add(const Telling& telling, const std::string& text);
  void tell_stage(const Telling& telling);
  void tell_bytes(const Telling& telling);
  std::string passing(const Event& event, const Request& request) const;
  void tell_host_event(const Event& event);
  void tell_deferral(const Telling& telling);
  void tell_deferred_store(const Event& event);
  void tell_drain(const Event& event);

  // reorderings.cpp
  void reordered(std::string note, std::string explanation);
  void tell_promise(const ThreadStep& step, const Operation& passed, std::size_t actor);
  void tell_manner(const ThreadStep& step, const Operation& operation, Site site);
  void tell_passing_store(const Event& drain);
  bool is_piece(const Event& drain) const;

  // details.cpp
  const Deferred& sender_of(const Event& placement) const;
  std::string name_of_request(QpId qp, std::uint64_t number) const;
  std::optional<std::string> store_on_its_way(const Extent& extent, std::optional<ThreadId> loader) const;
  std::string account_of(const Extent& extent, std::optional<ThreadStep> load) const;
  void explain_load(const Extent& extent, const Bytes& seen, const std::string& account);
  void explain_source(ThreadId thread);
  void explain_deadlock();

  Execution& state_;
  const Layout& layout_;
  Phrases say_;
  Story story_;
  std::map<std::string, std::size_t> actor_numbers_;
  std::map<std::pair<QpId, std::uint64_t>, Posted> posted_;
  std::map<std::pair<CqId, QpId>, std::deque<Entry>> entries_;  // Not polled yet.
  // By responder and the number of its first deferred store: the label and the name of a SEND.
  std::map<std::pair<QpId, std::uint64_t>, Deferred> deferred_;
  std::vector<std::pair<Extent, std::string>> polled_;  // What polls have copied, with the name of each SEND.
  std::vector<Touch> stores_;
  std::vector<std::string> reorderings_;
  std::optional<Run> run_;
  std::map<ThreadId, std::vector<Loaded>> loads_;  // The last loads of each thread.
  std::optional<ThreadId> last_thread_;            // If the last move was a thread's.
  bool has_move_failed_ = false;
};

}  // namespace verbcheck::model
