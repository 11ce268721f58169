// gloo_allreduce [SECONDS]
// Forks three ranks, which run Gloo's ring all-reduce over its ibverbs transport, and then wait that long
// before they destroy their buffers. The status is 9 if any data is wrong.
#include <gloo/allreduce_ring.h>
#include <gloo/barrier_all_to_all.h>
#include <gloo/rendezvous/context.h>
#include <gloo/rendezvous/file_store.h>
#include <gloo/transport/ibverbs/device.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <iostream>
#include <numeric>

namespace {

constexpr int ranks = 3;

int run_rank(int rank, const std::string& folder, unsigned pause_s) {
  auto device = gloo::transport::ibverbs::CreateDevice({.name = "", .port = 1, .index = 0});
  auto context = std::make_shared<gloo::rendezvous::Context>(rank, ranks);
  gloo::rendezvous::FileStore store(folder);
  context->connectFullMesh(store, device);

  constexpr int count = 1024;
  std::vector<int> values(count);
  gloo::AllreduceRing<int> allreduce(context, {values.data()}, count);
  gloo::BarrierAllToAll barrier(context);
  for (int round = 0; round < 4; ++round) {
    std::iota(values.begin(), values.end(), rank + round);
    allreduce.run();
    for (int i = 0; i < count; ++i) {
      if (values[i] == ranks * (ranks - 1) / 2 + ranks * (round + i)) continue;
      std::cerr << "wrong data on rank " << rank << " in round " << round << '\n';
      _exit(9);
    }
  }
  barrier.run();
  sleep(pause_s);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  const unsigned pause_s = argc > 1 ? std::stoul(argv[1]) : 0;
  const std::string folder = std::filesystem::temp_directory_path() / ("gloo-" + std::to_string(getpid()));
  std::filesystem::remove_all(folder);
  std::filesystem::create_directory(folder);
  for (int rank = 0; rank < ranks; ++rank) {
    if (fork() == 0) return run_rank(rank, folder, pause_s);
  }
  int result = 0;
  for (int status = 0; result == 0 && wait(&status) > 0;)
    result = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  std::filesystem::remove_all(folder);
  return result;
}
