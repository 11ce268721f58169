#include "transport/measures.hpp"

#include <algorithm>
#include <utility>

namespace verbcheck {
namespace {

constexpr std::size_t most_latencies = 8192;

// A fixed place in each stride would beat against periodic protocols, such as one that signals every 16th
// post.
bool is_sampled(std::uint64_t pass, std::uint64_t stride) {
  const std::uint64_t place = ((pass / stride * 0x9e3779b97f4a7c15U) >> 32) % stride;
  return pass % stride == place;
}

void keep_latency(MeasureTally& tally, Nanoseconds latency) {
  if (!is_sampled(tally.passes, tally.stride)) return;
  tally.latencies.push_back(latency);
  if (tally.latencies.size() < most_latencies) return;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < most_latencies; ++i) {
    if (is_sampled(i, 2)) tally.latencies[kept++] = tally.latencies[i];
  }
  tally.latencies.resize(kept);
  tally.stride *= 2;
}

// Exact when each thread makes one pass or one thread makes them all. Otherwise only the threads' spans are
// known, and the gaps inside them are taken to coincide.
Nanoseconds time_inside(std::vector<const MeasureTally*> tallies) {
  std::sort(tallies.begin(), tallies.end(), [](auto* a, auto* b) { return a->first < b->first; });
  Nanoseconds total{};
  for (std::size_t i = 0; i < tallies.size();) {
    const Nanoseconds first = tallies[i]->first;
    Nanoseconds last = tallies[i]->last;
    Nanoseconds least_gap = last - first - tallies[i]->time;
    for (++i; i < tallies.size() && tallies[i]->first < last; ++i) {
      last = std::max(last, tallies[i]->last);
      least_gap = std::min(least_gap, tallies[i]->last - tallies[i]->first - tallies[i]->time);
    }
    total += last - first - least_gap;
  }
  return total;
}

using WeightedLatency = std::pair<Nanoseconds, std::uint64_t>;

// From 0 to 100.
std::vector<Nanoseconds> percentiles_of(std::vector<WeightedLatency> latencies) {
  std::sort(latencies.begin(), latencies.end());
  std::uint64_t total = 0;
  for (const WeightedLatency& sample : latencies) total += sample.second;
  std::vector<Nanoseconds> percentiles;
  std::uint64_t seen = 0;
  for (const auto& [latency, weight] : latencies) {
    seen += weight;
    percentiles.resize(seen * 100 / total + 1, latency);
  }
  percentiles.resize(101);
  return percentiles;
}

// Each tally has a pass.
Measure joined(std::string name, const std::vector<const MeasureTally*>& tallies) {
  Measure measure{.name = std::move(name)};
  if (tallies.empty()) return measure;
  std::vector<WeightedLatency> latencies;
  Nanoseconds latency_sum{};
  measure.latency_min = tallies.front()->latency_min;
  for (const MeasureTally* tally : tallies) {
    measure.latency_min = std::min(measure.latency_min, tally->latency_min);
    measure.latency_max = std::max(measure.latency_max, tally->latency_max);
    measure.passes += tally->passes;
    measure.bytes += tally->bytes;
    measure.messages += tally->messages;
    latency_sum += tally->latency_sum;
    for (const Nanoseconds latency : tally->latencies) latencies.emplace_back(latency, tally->stride);
  }
  measure.time = time_inside(tallies);
  measure.latency_mean = latency_sum / static_cast<double>(measure.passes);
  measure.percentiles = percentiles_of(std::move(latencies));
  measure.percentiles.front() = measure.latency_min;
  measure.percentiles.back() = measure.latency_max;
  measure.latency_p50 = measure.percentiles[50];
  measure.latency_p90 = measure.percentiles[90];
  measure.latency_p99 = measure.percentiles[99];
  return measure;
}

}  // namespace

void MeasureRecorder::begin(MeasureId measure, Nanoseconds now) {
  Region& region = regions_[index_of(measure)];
  region.began = now;
  region.requests_before = requests_;
  region.bytes_before = bytes_;
}

void MeasureRecorder::end(const op::EndMeasure& end, Nanoseconds now) {
  Region& region = regions_[index_of(end.measure)];
  if (region.passes_seen++ < end.warmup) return;

  MeasureTally& tally = tallies_[index_of(end.measure)];
  const Nanoseconds latency = (now - region.began) / static_cast<double>(end.per);
  if (tally.passes == 0) {
    tally.first = region.began;
    tally.latency_min = latency;
  }
  keep_latency(tally, latency);
  ++tally.passes;
  tally.bytes += end.bytes.value_or(bytes_ - region.bytes_before);
  tally.messages += end.messages.value_or(requests_ - region.requests_before);
  tally.time += now - region.began;
  tally.last = now;
  tally.latency_sum += latency;
  tally.latency_min = std::min(tally.latency_min, latency);
  tally.latency_max = std::max(tally.latency_max, latency);
}

double Measure::gigabits_per_second() const {
  return time.count() > 0 ? 8.0 * static_cast<double>(bytes) / time.count() : 0;
}

double Measure::messages_per_second() const {
  return time.count() > 0 ? 1e9 * static_cast<double>(messages) / time.count() : 0;
}

Measure summarize(std::string name, const TalliesByThread& tallies, const std::vector<ThreadInfo>& threads) {
  std::vector<const MeasureTally*> all;
  std::vector<Measure> members;
  for (const auto& [thread, runs] : tallies) {
    std::vector<const MeasureTally*> own;
    for (const MeasureTally& tally : runs) {
      if (tally.passes > 0) own.push_back(&tally);
    }
    all.insert(all.end(), own.begin(), own.end());
    if (own.empty() || tallies.size() == 1) continue;
    members.push_back(joined(threads.at(index_of(thread)).name, own));
    members.back().percentiles = std::vector<Nanoseconds>{};
  }
  Measure measure = joined(std::move(name), all);
  if (members.size() > 1) measure.members = std::move(members);
  return measure;
}

}  // namespace verbcheck
