#include "analysis/benchmark.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "files/spelling.hpp"
#include "transport/resources.hpp"
#include "transport/work.hpp"

namespace verbcheck::analysis {
namespace {

Settings with(Settings settings, const Settings& changes) {
  for (const auto& [setting, value] : changes) settings[setting] = value;
  return settings;
}

class Catalog {
 public:
  Catalog() {
    add_perftest();
    add_osu();
    add_fabtests();
    add_ucx();
    add_imb();
    add_collectives();
  }

  std::span<const Benchmark> all() const { return all_; }

 private:
  using enum Setting;

  static constexpr auto rc = static_cast<std::int64_t>(Service::rc);
  static constexpr auto write = static_cast<std::int64_t>(Opcode::write);

  void add(Tool tool, std::initializer_list<std::string_view> names, std::string_view scenario,
           const Settings& defaults, const Settings& fixed = {}) {
    const Metric metric = scenario.ends_with("-bw") ? Metric::bandwidth : Metric::latency;
    for (const std::string_view name : names) all_.push_back({name, tool, metric, scenario, defaults, fixed});
  }

  void add_perftest() {
    const Tool tool = Tool::perftest;
    const Settings stream{{iterations, 1000}, {bidirectional, 0}, {qps, 1},
                          {depth, 128},       {cq_mod, 100},      {post_list, 1}};
    const Settings messages = with(stream, {{max_inline, 0}, {service, rc}});
    add(tool, {"ib_write_lat"}, "write-lat", {{iterations, 1000}, {max_inline, 220}, {service, rc}});
    add(tool, {"ib_send_lat"}, "send-lat", {{iterations, 1000}, {max_inline, 236}, {service, rc}});
    add(tool, {"ib_read_lat"}, "read-lat", {{iterations, 1000}});
    add(tool, {"ib_atomic_lat"}, "atomic-lat", {{iterations, 1000}});
    add(tool, {"ib_write_bw"}, "write-bw", with(messages, {{iterations, 5000}}));
    add(tool, {"ib_send_bw"}, "send-bw", with(messages, {{rx_depth, 512}}));
    add(tool, {"ib_read_bw"}, "read-bw", with(stream, {{max_reads, 16}}));
    add(tool, {"ib_atomic_bw"}, "atomic-bw", with(stream, {{max_reads, 16}}));
  }

  void add_osu() {
    const Tool tool = Tool::osu;
    const Settings ping_pong{{iterations, 1000}, {max_inline, library_inline}};
    const Settings windows{{iterations, 6400}, {window, 64}, {max_inline, library_inline}};
    add(tool, {"osu_latency"}, "osu-latency", ping_pong);
    add(tool, {"osu_bw"}, "osu-bw", windows);
    add(tool, {"osu_bibw"}, "osu-bw", windows, {{bidirectional, 1}});
    add(tool, {"osu_mbw_mr"}, "osu-bw", with(windows, {{pairs, 1}}));

    // A window of one-sided requests ends in a flush.
    const Settings flushed{{depth, 64}, {cq_mod, 64}};
    const Settings puts{{iterations, 6400}, {max_inline, library_inline}};
    add(tool, {"osu_put_latency"}, "put-lat", ping_pong);
    add(tool, {"osu_get_latency"}, "read-lat", {{iterations, 1000}});
    add(tool, {"osu_fop_latency", "osu_cas_latency"}, "atomic-lat", {{iterations, 1000}});
    add(tool, {"osu_put_bw"}, "write-bw", puts, flushed);
    add(tool, {"osu_put_bibw"}, "write-bw", puts, with(flushed, {{bidirectional, 1}}));
    add(tool, {"osu_get_bw"}, "read-bw", {{iterations, 6400}}, flushed);
  }

  void add_imb() {
    const Settings windows{{iterations, 6400}, {window, 64}, {max_inline, library_inline}, {pairs, 1}};
    add(Tool::imb, {"imb_pingpong"}, "osu-latency", {{iterations, 1000}, {max_inline, library_inline}});
    add(Tool::imb, {"imb_uniband"}, "osu-bw", windows);
    add(Tool::imb, {"imb_biband"}, "osu-bw", windows, {{bidirectional, 1}});
  }

  void add_collectives() {
    using Names = std::array<std::string_view, 3>;
    constexpr Tool tools[] = {Tool::nccl, Tool::imb, Tool::osu};
    const std::tuple<std::string_view, Names, bool> collectives[] = {
        {"coll-all-reduce-ring", {"all_reduce_perf", "imb_allreduce", "osu_allreduce"}, false},
        {"coll-all-gather", {"all_gather_perf", "imb_allgather", "osu_allgather"}, true},
        {"coll-reduce-scatter", {"reduce_scatter_perf", "imb_reduce_scatter", "osu_reduce_scatter"}, false},
        {"coll-all-to-all", {"alltoall_perf", "imb_alltoall", "osu_alltoall"}, true},
        {"coll-send-receive", {"sendrecv_perf", "imb_sendrecv", ""}, false}};
    for (const auto& [scenario, names, mpi_counts_a_block] : collectives) {
      for (std::size_t i = 0; i < names.size(); ++i) {
        if (names[i].empty()) continue;
        add(tools[i], {names[i]}, scenario, {{leaf, 0}, {rails, 0}, {oversubscription, 1}});
        all_.back().size_is_block = mpi_counts_a_block && tools[i] != Tool::nccl;
      }
    }
  }

  void add_fabtests() {
    const Tool tool = Tool::fabtests;
    add(tool, {"fi_rma_bw"}, "fabtests-rma-bw", {{iterations, 1000}, {window, 64}, {operation, write}});
    add(tool, {"fi_msg_bw", "fi_rdm_bw", "fi_rdm_tagged_bw"}, "osu-bw",
        {{iterations, 1000}, {window, 64}, {max_inline, library_inline}});
    add(tool, {"fi_pingpong", "fi_msg_pingpong", "fi_rdm_pingpong", "fi_rdm_tagged_pingpong"}, "osu-latency",
        {{iterations, 1000}, {max_inline, library_inline}});
    add(tool, {"fi_rma_pingpong"}, "write-lat", {{iterations, 1000}, {max_inline, library_inline}});
  }

  void add_ucx() {
    const Tool tool = Tool::ucx;
    const Settings requests{{iterations, 1'000'000}};
    const Settings messages = with(requests, {{max_inline, library_inline}});
    const Settings each_signaled{{depth, 32}, {cq_mod, 1}};
    add(tool, {"ucp_am_lat", "tag_lat", "stream_lat"}, "ucx-lat", with(messages, {{warmup, 10'000}}));
    add(tool, {"ucp_am_bw", "tag_bw", "stream_bw"}, "ucx-bw", with(messages, {{window, 32}}));
    add(tool, {"ucp_put_lat", "put_lat"}, "write-lat", messages);
    add(tool, {"ucp_put_bw", "put_bw"}, "write-bw", messages, each_signaled);
    add(tool, {"am_lat"}, "send-lat", messages);
    add(tool, {"am_bw"}, "send-bw", messages, each_signaled);
    add(tool, {"ucp_get", "get"}, "read-lat", requests);
    add(tool, {"ucp_fadd", "ucp_swap", "ucp_cswap", "fadd", "swap", "cswap"}, "atomic-lat", requests);
  }

  // Libraries put a message of up to about this size, with their header, into the request itself.
  static constexpr std::int64_t library_inline = 128;

  std::vector<Benchmark> all_;
};

}  // namespace

Spellings spellings(Tool) {
  static constexpr std::string_view names[] = {"perftest",     "OSU", "fabtests",
                                               "ucx_perftest", "IMB", "nccl-tests"};
  return names;
}

std::span<const Benchmark> benchmarks() {
  static const Catalog catalog;
  return catalog.all();
}

const Benchmark* find_benchmark(std::string_view name) {
  const auto found = std::ranges::find(benchmarks(), name, &Benchmark::name);
  return found == benchmarks().end() ? nullptr : &*found;
}

const Benchmark& benchmark_named(std::string_view name, const files::Place& place) {
  if (const Benchmark* benchmark = find_benchmark(name)) return *benchmark;
  files::Names names;
  for (const Benchmark& benchmark : benchmarks()) names.push_back(benchmark.name);
  throw files::InputError(place, files::unknown_name("benchmark", name, names));
}

}  // namespace verbcheck::analysis
