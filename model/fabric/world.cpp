#include "model/fabric/world.hpp"

namespace verbcheck::model::fabric {

World::World(const Layout& cluster, const Costs& run_costs, Chooser& run_chooser, std::uint64_t seed,
             Timeline* timeline)
    : layout(cluster),
      costs(run_costs),
      chooser(run_chooser),
      wiring(layout, costs, seed, event_queue, busy_times),
      timeline_(timeline),
      random_(seed),
      buffers_(layout.buffers.size() + 1) {}

[[gnu::noinline]] double World::jitter_factor() { return 1 + costs.jitter * (2 * random_.fraction() - 1); }

void World::note_buffer(const op::CreateBuffer& creation) {
  const std::size_t index = index_of(creation.buffer);
  if (index >= layout.buffers.size()) return;
  const BufferSpec& spec = creation.spec;
  buffers_[index] = {{spec.memory, spec.location}, std::max<ByteCount>(spec.page, 1)};
  if (!spec.cold) return;
  has_cold_buffers_ = true;
  buffers_[index].cold_miss = costs.cold_miss;
  buffers_[index].misses =
      busy_times.add_resource(Limiter::set_up, "cold misses on " + name_of(layout.buffers[index]));
}

[[gnu::noinline]] double World::take_cold_miss(BufferId id) {
  Buffer& cold = buffers_[index_of(id)];
  const double miss = cold.cold_miss;
  cold.cold_miss = miss < 1e-3 ? 0 : miss * costs.cold_decay;
  busy_times.charge(cold.misses, miss);
  return miss;
}

[[gnu::noinline]] void World::raise_mark(QueueKind kind, std::size_t index, Level level) {
  std::vector<Level>& levels = levels_[index_of(kind)];
  if (index >= levels.size()) levels.resize(index + 1);
  levels[index] = level;
}

[[gnu::noinline]] void World::perform_aside(EventKind kind, std::uint32_t owner, std::uint64_t item,
                                            Span bytes) {
  perform({kind, owner, item, bytes});
}

void World::restart_usage() {
  wiring.flows().charge_links();
  busy_times.restart(now());
}

std::vector<QueueMark> World::queue_marks() const {
  const std::array objects{&layout.qps, &layout.qps, &layout.srqs, &layout.cqs};
  std::vector<QueueMark> marks;
  for (const QueueKind kind : all_of<QueueKind>()) {
    const std::vector<Level>& levels = levels_[index_of(kind)];
    const std::vector<ObjectInfo>& named = *objects[index_of(kind)];
    for (std::size_t i = 0; i < std::min(levels.size(), named.size()); ++i) {
      if (levels[i].high_water > 0)
        marks.push_back({kind, name_of(named[i]), levels[i].depth, levels[i].high_water});
    }
  }
  std::stable_sort(marks.begin(), marks.end(), [](const QueueMark& a, const QueueMark& b) {
    return std::uint64_t{a.high_water} * b.depth > std::uint64_t{b.high_water} * a.depth;
  });
  return marks;
}

std::string World::name_of(const ObjectInfo& object) const {
  return layout.nodes[index_of(object.node)].name + "." + object.name;
}

}  // namespace verbcheck::model::fabric
