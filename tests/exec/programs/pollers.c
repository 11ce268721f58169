// Many threads poll a CQ each, while the first thread keeps the device busy.
#include "loopback.h"

enum { poller_count = 12, requests_to_settle = 400, rounds = 200 };

// Half of what a thread loses that is woken by nothing but the end of its nap.
static const double late = 500e-6;

struct lane {
  struct ibv_cq* cq;
  struct ibv_qp* qp;
  atomic_int completions;
  atomic_bool is_asked;  // To post a request.
};

static struct lane own, lanes[poller_count];
static pthread_t threads[poller_count];
static struct ibv_mr* region;
static uint64_t words[2];
static atomic_bool is_over;
static atomic_int running;
static atomic_long polls;

static void post(const struct lane* lane) { post_write(lane->qp, region); }

static void work(int requests) {
  for (struct ibv_wc entry; requests > 0; --requests) {
    post(&own);
    while (ibv_poll_cq(own.cq, 1, &entry) == 0) continue;
  }
}

static void* poll_lane(void* index) {
  struct lane* lane = &lanes[(long)index];
  for (struct ibv_wc entry; !is_over; ++polls) {
    lane->completions += ibv_poll_cq(lane->cq, 1, &entry);
    if (atomic_exchange(&lane->is_asked, false)) post(lane);
  }
  --running;
  return NULL;
}

static void open_lane(struct lane* lane) {
  struct ibv_port_attr port;
  REQUIRE(ibv_query_port(cq->context, 1, &port) == 0);
  lane->cq = ibv_create_cq(cq->context, 1, NULL, NULL, 0);
  struct ibv_qp_init_attr shape = {
      .send_cq = lane->cq, .recv_cq = cq, .cap = {4, 1, 1, 1, 0}, .qp_type = IBV_QPT_RC, .sq_sig_all = 1};
  connect_to_itself(lane->qp = ibv_create_qp(region->pd, &shape), port.lid);
}

// Afterwards each poller has long found nothing.
static void settle(void) {
  region = ibv_reg_mr(ibv_alloc_pd(cq->context), words, sizeof words,
                      IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
  open_lane(&own);
  for (long i = 0; i < poller_count; ++i) open_lane(&lanes[i]);
  for (running = 0; running < poller_count; ++running) threads[running] = start(poll_lane, running);
  work(requests_to_settle);
}

static void join_all(void) {
  for (int i = 0; i < poller_count; ++i) pthread_join(threads[i], NULL);
}

static void finish(void) {
  is_over = true;
  join_all();
}

// Works on until the lane has one more completion, and returns the mean time that this takes.
static double mean_wait(void (*cause)(struct lane*)) {
  const double begin = seconds();
  for (int round = 1; round <= rounds; ++round) {
    cause(&lanes[0]);
    while (lanes[0].completions < round) work(1);
  }
  return (seconds() - begin) / rounds;
}

static void post_for(struct lane* lane) { post(lane); }
static void ask(struct lane* lane) { lane->is_asked = true; }

static void is_not_woken_by_other_requests(void) {
  enum { requests = 2000, polls_in_a_turn = 32 };
  settle();
  const long before = polls;
  work(requests);
  REQUIRE(polls - before < requests * poller_count * polls_in_a_turn / 4);
  finish();
}

static void is_woken_by_its_completion(void) {
  settle();
  REQUIRE(mean_wait(post_for) < late / 4);
  finish();
}

static void is_late_for_memory_only_at_first(void) {
  settle();
  REQUIRE(mean_wait(ask) < late / 4);
  finish();
}

static void sees_a_flag_while_the_device_works(void) {
  settle();
  const double begin = seconds();
  is_over = true;
  while (running > 0) work(1);
  printf("%f\n", seconds() - begin);
  REQUIRE(seconds() - begin < 3 * late);
  join_all();
}

static void sees_a_flag_once_nobody_works(void) {
  settle();
  const double begin = seconds();
  finish();
  REQUIRE(seconds() - begin < late / 4);
}

static void* work_on(void* unused) {
  while (running > 0) work(1);
  return unused;
}

static void answers_a_thread_that_spins(void) {
  settle();
  const pthread_t worker = start(work_on, 0);
  const struct timespec until_they_nap = {.tv_nsec = 100000};
  nanosleep(&until_they_nap, NULL);
  const double begin = seconds();
  is_over = true;
  while (running > 0) continue;
  REQUIRE(seconds() - begin < late / 4);
  pthread_join(worker, NULL);
  join_all();
}

static void hangs_among_many(void) {
  settle();
  join_all();
}

int main(int argc, char** argv) {
  static const struct way ways[] = {WAY(is_not_woken_by_other_requests),
                                    WAY(is_woken_by_its_completion),
                                    WAY(is_late_for_memory_only_at_first),
                                    WAY(sees_a_flag_while_the_device_works),
                                    WAY(sees_a_flag_once_nobody_works),
                                    WAY(answers_a_thread_that_spins),
                                    WAY(hangs_among_many),
                                    {NULL, NULL}};
  return go_one_way(argc, argv, ways);
}
