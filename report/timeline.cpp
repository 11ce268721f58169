#include "report/timeline.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "files/json.hpp"
#include "files/quantity.hpp"

namespace verbcheck::report {
namespace {

// Millions of events are written as text, since a tree of them would take ten times the memory.
class TraceWriter {
 public:
  // Without a program there are no threads.
  TraceWriter(const Layout& layout, const Program* program) : program_(program), layout_(layout) {}

  std::string write(const model::Timeline& timeline) {
    for (std::size_t node = 0; node < layout_.nodes.size(); ++node) {
      add(fmt::format(R"("ph":"M","name":"process_name","pid":{},"args":{{"name":{}}})", node + 1,
                      quoted(layout_.nodes[node].name)));
    }
    for (std::size_t thread = 0; thread < layout_.threads.size(); ++thread) {
      add(fmt::format(R"("ph":"M","name":"thread_name",{},"args":{{"name":{}}})",
                      track(id_at<ThreadId>(thread)), quoted(layout_.threads[thread].name)));
    }
    for (const model::ThreadSlice& slice : timeline.slices) add_slice(slice);
    for (const model::RequestMark& mark : timeline.marks) add_mark(mark);
    return R"({"displayTimeUnit":"ns","traceEvents":[)" + events_ + "\n]}\n";
  }

 private:
  struct Open {
    std::string name;
    std::uint64_t id = 0;
  };

  static std::string quoted(std::string_view text) {
    return std::string(files::trimmed(files::json_text(text)));
  }
  // Microseconds, rounded to the nanosecond as Perfetto would, so that neighbours do not overlap there.
  static std::int64_t whole(Nanoseconds time) { return std::llround(time.count()); }
  static std::string micro(std::int64_t time) { return fmt::format("{}.{:03}", time / 1000, time % 1000); }

  void add(const std::string& members) { events_ += (events_.empty() ? "\n{" : ",\n{") + members + "}"; }

  std::string track(ThreadId thread) const {
    return fmt::format(R"("pid":{},"tid":{})", index_of(layout_.threads[index_of(thread)].node) + 1,
                       layout_.nodes.size() + index_of(thread) + 1);
  }

  const std::string& title(Site site, bool waiting) {
    const auto [entry, is_new] = titles_.try_emplace({site, waiting});
    if (is_new) {
      const SourceLocation where = site == Site::none ? SourceLocation{} : program_->where(site);
      entry->second =
          fmt::format(R"("name":{},"cat":"{}","args":{{"line":{}}})",
                      quoted((waiting ? "waits: " : "") + where.text), waiting ? "wait" : "work", where.line);
    }
    return entry->second;
  }

  void add_slice(const model::ThreadSlice& slice) {
    add(fmt::format(R"("ph":"X",{},"ts":{},"dur":{},{})", track(slice.thread), micro(whole(slice.begin)),
                    micro(whole(slice.end) - whole(slice.begin)), title(slice.site, slice.waiting)));
  }

  // Requests overlap without nesting, so they are asynchronous slices. The counter shows the window.
  void add_mark(const model::RequestMark& mark) {
    using model::RequestPhase;
    const std::size_t index = index_of(mark.qp);
    const ObjectInfo qp = index < layout_.qps.size()
                              ? layout_.qps[index]
                              : ObjectInfo{fmt::format("queue pair {}", index), mark.node};
    const std::pair key{mark.qp, mark.number};
    if (mark.phase == RequestPhase::posted) {
      open_[key] = {
          quoted(fmt::format("{}: {} {}", qp.name, name_of(mark.opcode), files::format_size(mark.size))),
          next_id_++};
    }
    const auto request = open_.find(key);
    if (request == open_.end()) return;
    const std::string place =
        fmt::format(R"("pid":{},"ts":{})", index_of(qp.node) + 1, micro(whole(mark.time)));
    const std::string head = fmt::format(R"("cat":"request","id":{},{})", request->second.id, place);
    if (mark.phase != RequestPhase::posted && mark.phase != RequestPhase::completed) {
      return add(fmt::format(R"("ph":"n",{},"name":"{}")", head, name_of(mark.phase)));
    }
    const bool begins = mark.phase == RequestPhase::posted;
    add(fmt::format(R"("ph":"{}",{},"name":{})", begins ? 'b' : 'e', head, request->second.name));
    add(fmt::format(R"("ph":"C",{},"name":{},"args":{{"in flight":{}}})", place, quoted(qp.name),
                    in_flight_[mark.qp] += begins ? 1 : -1));
    if (!begins) open_.erase(request);
  }

  const Program* program_;
  const Layout& layout_;
  std::string events_;
  std::map<std::pair<Site, bool>, std::string> titles_;
  std::map<std::pair<QpId, std::uint64_t>, Open> open_;
  std::map<QpId, int> in_flight_;
  std::uint64_t next_id_ = 1;
};

}  // namespace

std::string timeline_json(const Program& program, const model::Timeline& timeline) {
  return TraceWriter(program.layout(), &program).write(timeline);
}

std::string timeline_json(const std::vector<NodeInfo>& nodes, const model::Timeline& timeline) {
  const Layout layout{.nodes = nodes};
  return TraceWriter(layout, nullptr).write(timeline);
}

}  // namespace verbcheck::report
