#include "real/run/judge.hpp"

#include <algorithm>

namespace verbcheck::real {
namespace {

template <class T>
void append(std::vector<T>& to, std::vector<T>& from) {
  std::move(from.begin(), from.end(), std::back_inserter(to));
}

msg::MemoryAnswer answer(const Memory& memory, const msg::MemoryQuery& query) {
  try {
    return {query.compare ? memory.filled(query.at, query.size, query.byte)
                          : memory.load(query.at, query.size)};
  } catch (const Violation& violation) {
    return {.out_of_bounds = violation.what()};
  }
}

// Asks for each value where it lies, so that no buffer is copied.
class GatheredMemory final : public FinalMemory {
 public:
  explicit GatheredMemory(LocalNodes& local) : local_(local) {}

  std::uint64_t load(Address at, ByteCount size) override { return ask({at, size}); }
  bool filled(Address at, ByteCount size, std::uint8_t byte) override {
    return ask({at, size, true, byte}) != 0;
  }

 private:
  std::uint64_t ask(const msg::MemoryQuery& query) {
    const std::vector<ObjectInfo>& buffers = local_.layout().buffers;
    const std::size_t index = index_of(query.at.buffer);
    const NodeId node = index < buffers.size() ? buffers[index].node : NodeId{};
    if (!local_.runs(node)) local_.team().send(static_cast<Rank>(node), query);
    const msg::MemoryAnswer reply = local_.runs(node) ? answer(local_.node(node).memory(), query)
                                                      : local_.team().take<msg::MemoryAnswer>();
    if (!reply.out_of_bounds.empty()) throw Violation(ViolationKind::out_of_bounds, reply.out_of_bounds);
    return reply.value;
  }

  LocalNodes& local_;
};

}  // namespace

Judge::Judge(LocalNodes& local, const Workload& workload)
    : local_(local), workload_(workload), tallies_(local.layout().measures.size()) {}

msg::Verdict Judge::decide(msg::Report report) {
  msg::Verdict verdict = local_.team().rank() == 0 ? preside(std::move(report)) : testify(std::move(report));
  if (const std::optional<Finding>& found = verdict.finding) {
    result_.violation.emplace(found->kind, found->message, found->site);
  } else if (!verdict.cut_off.empty()) {
    result_.cut_off = verdict.cut_off;
  } else {
    ++result_.runs;
  }
  total_time_ += verdict.time;
  result_.time = total_time_ / static_cast<double>(++repeats_);
  return verdict;
}

msg::Verdict Judge::testify(msg::Report report) {
  Team& team = local_.team();
  team.send(0, std::move(report));
  for (;;) {
    Envelope envelope = team.take();
    if (auto* verdict = std::get_if<msg::Verdict>(&envelope.message)) return std::move(*verdict);
    const auto* query = std::get_if<msg::MemoryQuery>(&envelope.message);
    if (query == nullptr) throw Team::out_of_turn(envelope.from);
    team.send(0, answer(local_.node(id_at<NodeId>(team.rank())).memory(), *query));
  }
}

msg::Verdict Judge::preside(msg::Report all) {
  Team& team = local_.team();
  for (Rank heard = 1; heard < team.size(); ++heard) {
    auto report = team.take<msg::Report>();
    append(all.threads, report.threads);
    append(all.findings, report.findings);
    append(all.in_flight, report.in_flight);
    append(all.warnings, report.warnings);
    if (all.cut_off.empty()) all.cut_off = report.cut_off;
    all.reusable = all.reusable && report.reusable;
  }
  std::sort(all.threads.begin(), all.threads.end(),
            [](const auto& a, const auto& b) { return a.thread < b.thread; });

  msg::Verdict verdict{.cut_off = all.cut_off, .reusable = all.reusable};
  for (const Finding& finding : all.findings) {
    if (!verdict.finding || finding.weight > verdict.finding->weight) verdict.finding = finding;
  }
  record(all, verdict);
  if (!verdict.finding && verdict.cut_off.empty()) conclude(all, verdict);
  team.send(everyone, verdict);
  return verdict;
}

void Judge::record(const msg::Report& all, msg::Verdict& verdict) {
  const bool is_cut_off = !verdict.finding && !verdict.cut_off.empty();
  result_.requests = 0;
  for (const msg::ThreadReport& thread : all.threads) {
    verdict.time = std::max(verdict.time, thread.time);
    result_.requests += thread.requests;
    for (std::size_t i = 0; i < thread.tallies.size(); ++i) {
      if (thread.tallies[i].passes > 0) tallies_.at(i)[thread.thread].push_back(thread.tallies[i]);
    }
    if (is_cut_off && !thread.ended) {
      result_.waiting.push_back(
          {thread.site, local_.layout().threads.at(index_of(thread.thread)).name + " is here"});
    }
  }
  if (is_cut_off) result_.waiting.insert(result_.waiting.end(), all.in_flight.begin(), all.in_flight.end());
  std::vector<Remark>& warnings = result_.warnings;
  for (const Remark& warning : all.warnings) {
    if (std::find(warnings.begin(), warnings.end(), warning) == warnings.end()) warnings.push_back(warning);
  }
}

void Judge::conclude(const msg::Report& all, msg::Verdict& verdict) {
  if (!workload_.finish) return;
  std::vector<ThreadState> states(all.threads.size(), {.position = ThreadState::end_position});
  for (std::size_t i = 0; i < states.size(); ++i) {
    for (const std::int64_t value : all.threads[i].values) states[i].values.push_back(value);
  }
  try {
    GatheredMemory memory(local_);
    ++result_.outcome_counts[workload_.finish(states, memory)];
  } catch (const Violation& violation) {
    verdict.finding = {violation.kind, violation.what(), violation.site};
  }
}

RunResult Judge::result() && {
  for (std::size_t i = 0; i < tallies_.size(); ++i) {
    result_.measures.push_back(summarize(local_.layout().measures[i], tallies_[i], local_.layout().threads));
  }
  return std::move(result_);
}

}  // namespace verbcheck::real
