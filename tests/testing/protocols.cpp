#include "testing/protocols.hpp"

namespace verbcheck::tests {

using namespace testing;

System polled_ring(RingParameters parameters) {
  const std::int64_t slots = parameters.slots;
  const std::int64_t messages = parameters.messages;
  const ByteCount size = parameters.size;

  System system("polled ring");
  const NodeId a = system.node("a");
  const NodeId b = system.node("b");
  const Buffer out = system.buffer(a, "out", slots * size);
  const Buffer head = system.buffer(a, "head", 8);
  const Buffer ring = system.buffer(b, "ring", slots * size);
  const Buffer tail = system.buffer(b, "tail", 8);
  const Connection ab = system.connect("ab", a, b, {.send_depth = 2 * parameters.slots});

  system.thread(a, "producer", [=](Thread& t) {
    for (std::int64_t i = 0; i < messages; ++i) {
      if (i >= slots) t.reap(ab.send);  // Frees this slot of `out`, and two of the send queue.
      t.await(u64(head) > i - slots);
      t.fill(out.slot(i % slots, size), i + 1);
      t.write(ab, out.slot(i % slots, size), ring.slot(i % slots, size), {.signaled = false});
      t.write(ab, value(i + 1), tail);
    }
  });
  system.thread(b, "consumer", [=](Thread& t) {
    for (std::int64_t i = 0; i < messages; ++i) {
      t.await(u64(tail) > i);
      t.check(filled(ring.slot(i % slots, size), i + 1));
      if (i >= slots) t.reap(ab.send);
      t.write(ab, value(i + 1), head);
    }
  });
  return system;
}

namespace {

class CreditEndpoint {
 public:
  CreditEndpoint(Thread& thread, Connection link, CreditParameters parameters)
      : t_(thread), link_(link), parameters_(parameters), credits_(parameters.window) {}

  void run(BarrierId connected) {
    for (std::uint32_t i = 0; i < parameters_.window + parameters_.spare; ++i) t_.recv(link_);
    t_.barrier(connected);
    while (sent_ < parameters_.messages || received_ < parameters_.messages) {
      if (sent_ < parameters_.messages && credits_ > 0) {
        transmit(true);
        ++sent_;
        --credits_;
      } else {
        receive();
        if (must_return_credits()) transmit(false);
      }
    }
  }

 private:
  bool must_return_credits() const {
    return owed_ == parameters_.window && received_ < parameters_.messages &&
           (credits_ > 0 || !parameters_.updates_wait);
  }

  void transmit(bool has_data) {
    t_.send(link_, {}, {.imm = owed_ * 2 + (has_data ? 1 : 0)});
    t_.reap(link_.send);
    owed_ = 0;
  }

  void receive() {
    const std::uint32_t header = t_.poll(link_.recv).imm();
    t_.recv(link_);
    credits_ += header / 2;
    received_ += header % 2;
    owed_ += header % 2;
  }

  Thread& t_;
  Connection link_;
  CreditParameters parameters_;
  std::uint32_t credits_;
  std::uint32_t sent_ = 0;
  std::uint32_t received_ = 0;
  std::uint32_t owed_ = 0;
};

}  // namespace

System two_way_credits(CreditParameters parameters) {
  System system("two-way credits");
  const NodeId a = system.node("a");
  const NodeId b = system.node("b");
  const Connection link =
      system.connect("link", a, b, {.recv_depth = parameters.window + parameters.spare, .rnr_retry = 0});
  const BarrierId connected = system.barrier("connected");
  const auto endpoint = [=](Thread& t) { CreditEndpoint(t, link, parameters).run(connected); };
  system.thread(a, "left", endpoint);
  system.thread(b, "right", endpoint);
  return system;
}

}  // namespace verbcheck::tests
