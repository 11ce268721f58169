// What stands behind the pointers that programs hold. Each object derives from its verbs structure.
#pragma once

#include <condition_variable>
#include <set>
#include <unordered_map>

#include "boundary.hpp"
#include "efadv.hpp"
#include "releases.hpp"
#include "tombstones.hpp"

namespace verbcheck::exec {

// The objects that events can name. As in rdma-core, destroying one waits until as many events have been
// acknowledged as were taken, so too many are as bad as too few.
class EventSubjects {
 public:
  void add(Handle handle, void* object);
  void remove(Handle handle);
  void* report(Handle handle);  // Null if it has been removed.
  void acknowledge(Handle handle, unsigned count);

 private:
  struct Subject {
    void* object = nullptr;
    std::uint64_t taken = 0;
    std::uint64_t acknowledged = 0;
  };

  std::mutex mutex_;
  std::condition_variable acknowledged_;
  std::unordered_map<Handle, Subject> subjects_;
};

// The context's regions, by key.
class RegionIndex {
 public:
  void add(const ibv_mr& region, std::uint64_t iova);
  void remove(const ibv_mr& region);

  // If the entry lies inside its region, makes its address one of this process and returns true.
  bool resolve(ibv_sge& entry) const;

 private:
  struct Extent {
    std::uint64_t address = 0;
    std::uint64_t iova = 0;
    ByteCount size = 0;
  };

  mutable std::mutex mutex_;
  std::unordered_map<std::uint32_t, Extent> regions_;
};

// Faults the pages in, as pinning them would.
bool can_pin(std::uint64_t address, ByteCount size, bool writable);

// Counts a context's objects of one kind against the limit that the device reports.
class Quota {
 public:
  explicit Quota(std::uint32_t limit) : limit_(limit) {}

  // Returns what `create` does. Fails the verb with ENOMEM at the limit.
  template <class Create>
  auto add(Link& link, std::string_view verb, Create create) {
    if (used_ >= limit_)
      link.refuse(ENOMEM, verb, "a context can have " + std::to_string(limit_) + " of them");
    auto created = create();
    ++used_;
    return created;
  }
  void remove() { --used_; }

 private:
  std::uint32_t limit_;
  std::atomic<std::uint32_t> used_ = 0;
};

// What the kernel would know an object by. The program can overwrite the copy in the public structure.
struct Identity {
  ibv_context* context = nullptr;
  std::uint32_t handle = 0;
};

struct Context : verbs_context {
  Context() : verbs_context{} {}

  Link link;
  Port port;
  ReleaseOutlet outlet{link};
  const DeviceTraits traits = link.board().traits();
  RegionIndex regions;
  EventSubjects cqs, srqs, qps;
  Quota cq_quota{max_cqs};
  Quota domain_quota{max_domains};
  Quota address_handle_quota{max_address_handles};
  Quota window_quota{max_keys};
  static constexpr const char* what = "a device context";
  Tombstone tombstone;
};

struct ThreadDomain : ibv_td {
  std::atomic<int> users = 0;
};

// A parent domain has the handle of its base.
struct Domain : ibv_pd {
  Domain* base = nullptr;
  ThreadDomain* thread_domain = nullptr;
  std::atomic<int> users = 0;
  Identity identity{context, handle};
  static constexpr const char* what = "a protection domain";
  Tombstone tombstone;
};

// Keeps a protection domain from being deallocated.
class DomainUse {
 public:
  explicit DomainUse(ibv_pd* domain) : domain_(static_cast<Domain*>(domain)) { ++domain_->users; }
  DomainUse(const DomainUse&) = delete;
  DomainUse& operator=(DomainUse&& other) noexcept {
    std::swap(domain_, other.domain_);
    return *this;
  }
  ~DomainUse() { end(); }

  void end() {
    if (domain_ != nullptr) --std::exchange(domain_, nullptr)->users;
  }

 private:
  Domain* domain_;
};

struct AddressHandle : ibv_ah {
  DomainUse use;
  ibv_ah_attr route;
  Identity identity{context, handle};
  static constexpr const char* what = "an address handle";
  Tombstone tombstone;
};

struct Window : ibv_mw {
  DomainUse use;
  Identity identity{context, handle};
  static constexpr const char* what = "a memory window";
  Tombstone tombstone;
};

struct Cq : ibv_cq_ex {
  std::mutex polling;
  CompletionRing ring;
  std::uint64_t taken = 0;
  std::uint32_t empty_polls = 0;
  CompletionRing::Entry current{};  // Between ibv_start_poll and ibv_end_poll.
  efadv::CqCalls efa_calls;
  std::set<std::uint64_t> orphans;  // On EFA, the positions of the entries of destroyed queue pairs.
  static constexpr const char* what = "a CQ";
  Tombstone tombstone;
};

// The library's half of a send or receive queue.
struct WorkQueue {
  QueueKind kind{};
  Handle handle{};
  QpSpec spec;  // What a request on it is held to.
  std::uint32_t posted = 0;
  std::mutex posting;
};

struct Srq : ibv_srq {
  DomainUse use;
  WorkQueue receives;
  static constexpr const char* what = "a shared receive queue";
  Tombstone tombstone;
};

struct Channel : ibv_comp_channel {
  Handle handle{};
  Descriptor pipe;
  static constexpr const char* what = "a completion channel";
  Tombstone tombstone;
};

using PayloadBuffer = InlineList<std::byte, 4 * sizeof(ibv_sge)>;

struct Draft {
  record::Send send;
  PayloadBuffer payload;
};

struct Qp : ibv_qp_ex {
  DomainUse use;
  ibv_qp_init_attr granted{};
  bool extended = false;
  WorkQueue sends;
  WorkQueue receives;
  std::vector<Draft> drafts;  // Between ibv_wr_start and ibv_wr_complete.
  int draft_error = 0;
  bool takes_inline_writes = true;  // On EFA, only if it was created for them.
  static constexpr const char* what = "a queue pair";
  Tombstone tombstone;
};

inline Context& self(ibv_context* context) { return *static_cast<Context*>(verbs_get_ctx(context)); }
inline Cq& self(ibv_cq_ex* cq) { return *static_cast<Cq*>(cq); }
inline Cq& self(ibv_cq* cq) { return self(reinterpret_cast<ibv_cq_ex*>(cq)); }
inline Srq& self(ibv_srq* srq) { return *static_cast<Srq*>(srq); }
inline Qp& self(ibv_qp_ex* qp) { return *static_cast<Qp*>(qp); }
inline Qp& self(ibv_qp* qp) { return self(reinterpret_cast<ibv_qp_ex*>(qp)); }

inline Domain& self(ibv_pd* pd) { return *static_cast<Domain*>(pd); }
inline AddressHandle& self(ibv_ah* route) { return *static_cast<AddressHandle*>(route); }
inline Window& self(ibv_mw* window) { return *static_cast<Window*>(window); }
inline Channel& self(ibv_comp_channel* channel) { return *static_cast<Channel*>(channel); }

// Ends the run if the object, or its context, has been destroyed. Null passes.
template <class Object>
void require_usable(const char* verb, Object* object) {
  if (object == nullptr) return;
  require_alive(self(object), verb);
  if constexpr (!std::is_same_v<Object, ibv_context>) require_alive(self(object->context), verb);
}

// How a verb begins. Another thread may run first, and destroy one of its objects.
template <class... Objects>
void enter(const char* verb, Objects*... objects) {
  switch_point(verb);
  (require_usable(verb, objects), ...);
}

template <class Object>
Link& link_of(const Object* object) {
  return self(object->context).link;
}

// Fails the verb, as the kernel does, if the object's handle or context is no longer the one that it was
// given. The server checks those of queues.
template <class Object>
void require_known(std::string_view verb, const Object& object) {
  if (object.context == object.identity.context && object.handle == object.identity.handle) return;
  link_of(&object.identity)
      .refuse(ENOENT, verb, std::string(Object::what) + " has a wrong handle or context");
}

template <class Object>
Handle handle_of(const Object* object) {
  return object == nullptr ? Handle::none : static_cast<Handle>(object->handle);
}
Handle handle_of(ibv_comp_channel* channel);

// ---- qps.cpp. With `chosen`, the caller has judged `asked.qp_type`.
ibv_qp* create_qp(Context& context, ibv_qp_init_attr_ex& asked, std::optional<Service> chosen = std::nullopt);
ibv_qp_init_attr_ex extended(const ibv_qp_init_attr& plain, ibv_pd* pd);

// The entries of a context's function tables, from the files that define them.
void offer_domains(Context& context);
void offer_cqs(Context& context);
void offer_qps(Context& context);
void offer_posts(Context& context);
void offer_windows(Context& context);
void offer_work_requests(Qp& qp);

}  // namespace verbcheck::exec
