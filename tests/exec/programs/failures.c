// One for each way to hang, to crash, to use what is destroyed, or to escape control.
#include <arpa/inet.h>
#include <poll.h>
#include <rdma/rdma_cma.h>
#include <sched.h>
#include <sys/timerfd.h>

#include "ways.h"

static atomic_long flag;
static pthread_mutex_t mutexes[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

static void hangs_polling(void) {
  while (!finds_completion()) {
  }
}

static void hangs_spinning(void) {
  while (flag == 0) {
  }
}

static void hangs_counting(void) {
  static volatile long passes;
  while (flag == 0) ++passes;
}

static void hangs_napping(void) {
  while (flag == 0) usleep(1000);
}

static void hangs_yielding(void) {
  while (flag == 0) sched_yield();
}

static void hangs_reading_the_counter(void) {
  while (flag == 0) {
#ifdef __x86_64__
    __builtin_ia32_rdtsc();
#endif
  }
}

static void hangs_backing_off(void) {
  for (long passes = 0; flag == 0; ++passes) {
    if (passes > 1000) sched_yield();
  }
}

static void* tick_or_hang(void* ticks) {
  if (!ticks) hangs_polling();
  const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  REQUIRE(timerfd_settime(timer, 0, &(struct itimerspec){{0, 10000000}, {0, 10000000}}, NULL) == 0);
  for (uint64_t count = 0; read(timer, &count, sizeof count) > 0;) {
  }
  return NULL;
}
static void stalls_beside_a_timer(void) { in_two_threads(tick_or_hang); }

static void hangs_with_timeouts(void) {
  while (flag == 0) poll(NULL, 0, 500);
}

static void hangs_locking(void) {
  for (bool is_set = false; !is_set;) {
    pthread_mutex_lock(&mutexes[0]);
    is_set = flag != 0;
    pthread_mutex_unlock(&mutexes[0]);
  }
}

static void* lock_both(void* first) {
  pthread_mutex_lock(&mutexes[(long)first]);
  pthread_mutex_lock(&mutexes[1 - (long)first]);  // blamed
  pthread_mutex_unlock(&mutexes[0]);
  pthread_mutex_unlock(&mutexes[1]);
  return NULL;
}
static void locks_in_two_orders(void) { in_two_threads(lock_both); }

static void naps_for_ever(void) {
  for (;;) sleep(1);
}

static void asserts(void) { abort(); }

static void overflows_its_stack(void) {
  volatile char frame[4096];
  frame[0] = 0;
  if (flag == 0) overflows_its_stack();
  frame[1] = frame[0];
}

static void polls_a_destroyed_cq(void) {
  ibv_destroy_cq(cq);
  finds_completion();
}

static void polls_after_closing(void) {
  ibv_close_device(cq->context);
  finds_completion();
}

static void deregisters_twice(void) {
  struct ibv_mr* region = ibv_reg_mr(ibv_alloc_pd(cq->context), &flag, sizeof flag, 0);
  ibv_dereg_mr(region);
  ibv_dereg_mr(region);
}

static void listens_on_a_destroyed_id(void) {
  struct rdma_cm_id* id = NULL;
  REQUIRE(rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP) == 0 && rdma_destroy_id(id) == 0);
  rdma_listen(id, 1);
}

static void polls_its_input(void) {
  struct pollfd files[] = {{cq->context->async_fd, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
  REQUIRE(poll(files, 2, -1) == 1);
}

static void* count_or_set(void* sets) {
  long passes = 0;
  if (sets) flag = sleep(1) + 1;
  while (flag == 0) ++passes;
  return (void*)passes;
}
static void counts_while_it_spins(void) { in_two_threads(count_or_set); }

static void sends_more_than_fits(void) {
  static char bytes[8 << 20];
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  REQUIRE(bind(listener, (struct sockaddr*)&address, size) == 0 && listen(listener, 1) == 0);
  REQUIRE(getsockname(listener, (struct sockaddr*)&address, &size) == 0);
  if (fork() == 0) {
    const int client = socket(AF_INET, SOCK_STREAM, 0);
    bytes[sizeof bytes - 1] = 7;
    REQUIRE(connect(client, (struct sockaddr*)&address, size) == 0 &&
            write(client, bytes, sizeof bytes) == sizeof bytes);
    _exit(0);
  }
  REQUIRE(recv(accept(listener, NULL, NULL), bytes, sizeof bytes, MSG_WAITALL) == sizeof bytes);
  REQUIRE(bytes[sizeof bytes - 1] == 7 && wait(NULL) > 0);
}

static void stops_itself(void) {
  const pid_t child = fork();
  if (child == 0) _exit(raise(SIGSTOP));
  int status = 0;
  REQUIRE(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status) && kill(child, SIGCONT) == 0);
  REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char** argv) {
  const struct way ways[] = {WAY(hangs_polling),
                             WAY(hangs_spinning),
                             WAY(hangs_counting),
                             WAY(hangs_napping),
                             WAY(hangs_yielding),
                             WAY(hangs_with_timeouts),
                             WAY(hangs_locking),
                             WAY(locks_in_two_orders),
                             WAY(naps_for_ever),
                             WAY(asserts),
                             WAY(overflows_its_stack),
                             WAY(polls_a_destroyed_cq),
                             WAY(polls_after_closing),
                             WAY(deregisters_twice),
                             WAY(listens_on_a_destroyed_id),
                             WAY(counts_while_it_spins),
                             WAY(sends_more_than_fits),
                             WAY(stops_itself),
                             WAY(polls_its_input),
                             WAY(hangs_backing_off),
                             WAY(hangs_reading_the_counter),
                             WAY(stalls_beside_a_timer),
                             {0}};
  return go_one_way(argc, argv, ways);
}
