// Correct programs, one for each way to wait. None may be taken for a deadlock, and each must repeat exactly.
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/timerfd.h>

#include "ways.h"

enum { rounds = 200 };

static atomic_long turn;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;

// ---- Memory and locks

static void* spin_in_turns(void* self) {
  for (long round = (long)self; round < rounds; round += 2) {
    while (turn != round) {
    }
    turn = round + 1;
  }
  return NULL;
}
static void spins_on_memory(void) { in_two_threads(spin_in_turns); }

// Where the loop is parked decides which of the words it sees first.
static volatile long flags[2];
static void* watch_or_set_words(void* sets) {
  for (long round = 1; round <= rounds; ++round) {
    if (sets) flags[0] = flags[1] = round;
    for (int which = -1; !sets && which < 0;) {
      if (flags[0] == round) which = 0;
      if (which < 0 && flags[1] == round) which = 1;
      if (which >= 0) printf("%d", which);
    }
    if (!sets) turn = round;
    while (turn != round) {
    }
  }
  return NULL;
}
static void spins_on_two_words(void) { in_two_threads(watch_or_set_words); }

static volatile sig_atomic_t signals_heard;
static void hear(int signal) { signals_heard += signal != 0; }

// The child's naps give the parent turns in which nothing has changed.
static void spins_until_signals_come(void) {
  signal(SIGUSR1, hear);
  signal(SIGCHLD, hear);
  const pid_t parent = getpid();
  if (fork() == 0) {
    for (int nap = 0; nap < 8; ++nap) {
      if (nap == 4) kill(parent, SIGUSR1);
      usleep(100);
    }
    _exit(0);
  }
  for (int heard = 0; heard < 2; ++heard) {
    while (signals_heard == heard) {
    }
  }
  REQUIRE(wait(NULL) > 0);
}

// It takes far more polls than the stall limit allows for, and all that moves is a word of memory.
static void* poll_in_turns(void* self) {
  for (long round = (long)self; round < 50 * rounds; round += 2) {
    while (turn != round) REQUIRE(!finds_completion());
    turn = round + 1;
  }
  return NULL;
}
static void polls_between_turns(void) { in_two_threads(poll_in_turns); }

static void* lock_in_turns(void* self) {
  for (long round = (long)self; round < rounds / 10;) {
    pthread_mutex_lock(&mutex);
    if (turn == round) {
      turn = round + 1;
      round += 2;
    }
    pthread_mutex_unlock(&mutex);
  }
  return NULL;
}
static void spins_on_a_mutex(void) { in_two_threads(lock_in_turns); }

static atomic_flag own_lock;
static void* poll_under_own_lock(void* is_poller) {
  for (bool is_done = false; !is_done;) {
    if (!is_poller) usleep(100);
    while (atomic_flag_test_and_set(&own_lock)) {
    }
    if (is_poller) REQUIRE(!finds_completion());
    if (!is_poller) atomic_store_explicit(&turn, 1, memory_order_relaxed);
    is_done = turn == 1;
    atomic_flag_clear_explicit(&own_lock, memory_order_release);
  }
  return NULL;
}
static void polls_under_its_own_lock(void) { in_two_threads(poll_under_own_lock); }

static void* signal_in_turns(void* self) {
  for (long round = (long)self; round < rounds; round += 2) {
    pthread_mutex_lock(&mutex);
    while (turn != round) pthread_cond_wait(&condition, &mutex);
    turn = round + 1;
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
  }
  return NULL;
}
static void waits_for_a_condition(void) { in_two_threads(signal_in_turns); }

static void shares_a_semaphore(void) {
  sem_t* semaphore = mmap(NULL, sizeof(sem_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  REQUIRE(sem_init(semaphore, 1, 0) == 0);
  if (fork() == 0) _exit((int)sleep(1) + sem_post(semaphore));
  REQUIRE(sem_wait(semaphore) == 0 && wait(NULL) > 0);
}

// ---- Time

static void sleeps_for_an_hour(void) {
  const double before = seconds();
  sleep(3600);
  REQUIRE(seconds() - before >= 3600 && seconds() - before < 3601);
}

static void watches_the_clock(void) {
  for (const double until = seconds() + 10; seconds() < until;) REQUIRE(!finds_completion());
}

static void counts_its_polls(void) {
  for (long polls = 0; polls < 10000000; ++polls) REQUIRE(!finds_completion());
}

static void reads_the_counter(void) {
#ifdef __x86_64__
  const unsigned long long before = __builtin_ia32_rdtsc();
  sleep(10);
  REQUIRE(__builtin_ia32_rdtsc() - before > 1000000000);
  printf("%llu\n", before);
#endif
}

static void* compute(void* is_sleeper) {
  if (is_sleeper) sleep(1);
  for (volatile long i = 0; !is_sleeper && i < 100000000; ++i) {
  }
  return NULL;
}
static void computes(void) { in_two_threads(compute); }

__attribute__((noinline)) static bool is_below(long count, long limit) { return count < limit; }
static void computes_with_a_test_in_a_function(void) {
  for (long i = 0; is_below(i, 100000000);) ++i;
}

static void yields_in_a_computation(void) {
  for (long i = 0; i < 120000; ++i) sched_yield();
}

static void times_each_item(void) {
  for (long i = 0; i < 200000; ++i) seconds();
}

static void times_out(void) {
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_sec += 30;
  pthread_mutex_lock(&mutex);
  REQUIRE(pthread_cond_timedwait(&condition, &mutex, &until) == ETIMEDOUT && time(NULL) == until.tv_sec);
  REQUIRE(poll(NULL, 0, 30000) == 0 && select(0, NULL, NULL, NULL, &(struct timeval){30, 0}) == 0);
}

static void uses_a_timer_file(void) {
  const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  const int set = epoll_create1(0);
  struct epoll_event event = {.events = EPOLLIN};
  uint64_t count = 0;
  REQUIRE(timerfd_settime(timer, 0, &(struct itimerspec){{5, 0}, {5, 0}}, NULL) == 0);
  const double before = seconds();
  REQUIRE(epoll_ctl(set, EPOLL_CTL_ADD, timer, &event) == 0 && epoll_wait(set, &event, 1, -1) == 1);
  REQUIRE(read(timer, &count, sizeof count) > 0 && count == 1 && read(timer, &count, sizeof count) > 0);
  REQUIRE(seconds() - before > 9.99 && seconds() - before < 10.01);
}

static void passes_a_timer_file_on(void) {
  const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  uint64_t count = 0;
  int status = 1;
  REQUIRE(timerfd_settime(timer, 0, &(struct itimerspec){{1, 0}, {1, 0}}, NULL) == 0);
  const int copy = dup(timer);
  REQUIRE(close(timer) == 0 && read(copy, &count, sizeof count) > 0 && count == 1);
  if (fork() == 0) _exit(read(copy, &count, sizeof count) < 0);
  REQUIRE(close(copy) == 0 && wait(&status) > 0 && status == 0);
}

// ---- Signals

static void waits_for_any_signal(void) {
  sigset_t all;
  int signal = 0;
  REQUIRE(sigfillset(&all) == 0 && sigprocmask(SIG_BLOCK, &all, NULL) == 0);
  compute(NULL);
  alarm(1);
  REQUIRE(sigwait(&all, &signal) == 0 && signal == SIGALRM);
}

static void note_signal(int signal) { turn = signal; }

static void is_woken_by_timers(void) {
  int ends[2];
  char byte = 0;
  timer_t timer;
  REQUIRE(sigaction(SIGALRM, &(struct sigaction){.sa_handler = note_signal}, NULL) == 0 && pipe(ends) == 0);
  alarm(20);
  REQUIRE(read(ends[0], &byte, 1) == -1 && errno == EINTR && atomic_exchange(&turn, 0) == SIGALRM);
  REQUIRE(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0);
  REQUIRE(timer_settime(timer, 0, &(struct itimerspec){.it_value = {20, 0}}, NULL) == 0);
  while (turn == 0) {
  }
}

static void* sleep_for_ever(void* unused) {
  pause();
  return unused;
}

static void cancels_and_kills(void) {
  void* result = NULL;
  const pthread_t sleeper = start(sleep_for_ever, 0);
  usleep(1000);
  REQUIRE(pthread_cancel(sleeper) == 0 && pthread_join(sleeper, &result) == 0 && result == PTHREAD_CANCELED);
  const int signals[] = {SIGTERM, SIGKILL};
  for (int i = 0, status = 0; i < 2; ++i) {
    const pid_t child = fork();
    if (child == 0) pause();
    REQUIRE(kill(child, SIGSTOP) == 0 && kill(child, SIGCONT) == 0 && kill(child, signals[i]) == 0);
    REQUIRE(waitpid(child, &status, 0) == child && WTERMSIG(status) == signals[i]);
  }
}

// ---- Files and processes

static void* pass_on_eventfd(void* is_writer) {
  eventfd_t count = 0;
  REQUIRE((is_writer ? usleep(1000) + eventfd_write((int)turn, 1) : eventfd_read((int)turn, &count)) == 0);
  return NULL;
}
static void waits_on_an_eventfd(void) {
  turn = eventfd(0, 0);
  in_two_threads(pass_on_eventfd);
}

static void locks_a_file(void) {
  const int file = open("lock", O_CREAT | O_RDWR, 0600);
  REQUIRE(flock(file, LOCK_EX) == 0);
  if (fork() == 0) _exit(flock(open("lock", O_RDWR), LOCK_EX));
  int status = 1;
  REQUIRE(sleep(1) == 0 && waitpid(-1, NULL, WNOHANG) == 0 && flock(file, LOCK_UN) == 0 &&
          wait(&status) > 0 && status == 0);
}

static void spawns(void) {
  pid_t child = 0;
  char* words[] = {"sh", "-c", "echo $$; sleep 1000; exit 3", NULL};
  int status = 0;
  REQUIRE(posix_spawnp(&child, "no-such-program", NULL, NULL, words, NULL) == ENOENT);
  REQUIRE(posix_spawnp(&child, "sh", NULL, NULL, words, NULL) == 0);
  REQUIRE(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 3);
}

static void is_given_a_port(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  REQUIRE(bind(listener, (struct sockaddr*)&address, size) == 0 && listen(listener, 1) == 0);
  REQUIRE(getsockname(listener, (struct sockaddr*)&address, &size) == 0);
  if (fork() == 0) _exit(connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr*)&address, size));
  REQUIRE(accept(listener, NULL, NULL) >= 0 && wait(NULL) > 0);
  printf("%d\n", ntohs(address.sin_port));
}

static void* sleep_briefly(void* result) {
  usleep(100);
  return result;
}
static void frees_the_stack_of_a_joined_thread(void) {
  enum { size = 1 << 18 };
  void* stack = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pthread_attr_t attributes;
  pthread_t thread;
  REQUIRE(pthread_attr_init(&attributes) == 0 && pthread_attr_setstack(&attributes, stack, size) == 0);
  REQUIRE(pthread_create(&thread, &attributes, sleep_briefly, NULL) == 0 && pthread_join(thread, NULL) == 0);
  REQUIRE(munmap(stack, size) == 0 && usleep(100) == 0);
}

static void keeps_its_port(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int first = socket(AF_INET, SOCK_STREAM, 0);
  REQUIRE(bind(first, (struct sockaddr*)&address, size) == 0);
  REQUIRE(getsockname(first, (struct sockaddr*)&address, &size) == 0);
  REQUIRE(bind(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr*)&address, size) < 0 && errno == EADDRINUSE);
}

static void splices(void) {
  int sockets[2];
  int first[2];
  int second[2];
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0 && pipe(first) == 0 && pipe(second) == 0);
  if (fork() == 0) _exit(sleep(1) != 0 || write(sockets[1], "x", 1) != 1);
  REQUIRE(tee(first[0], second[1], 1, SPLICE_F_NONBLOCK) < 0 && errno == EAGAIN);
  REQUIRE(splice(sockets[0], NULL, first[1], NULL, 1, 0) == 1 && tee(first[0], second[1], 1, 0) == 1);
  char byte = 0;
  REQUIRE(read(second[0], &byte, 1) == 1 && byte == 'x' && wait(NULL) > 0);
}

static void asks_who_it_is(void) {
  unsigned long random[2] = {0};
  char path[64];
  REQUIRE(getrandom(&random[0], sizeof *random, 0) > 0 &&
          read(open("/dev/urandom", O_RDONLY), &random[1], sizeof *random) > 0);
  snprintf(path, sizeof path, "/proc/%d/task/%d/status", getpid(), gettid());
  REQUIRE(random[0] != random[1] && access(path, R_OK) == 0 && getpid() == gettid());
  printf("%lx %lx %s %ld\n", random[0], random[1], path, (long)time(NULL));
}

int main(int argc, char** argv) {
  const struct way ways[] = {WAY(spins_on_memory),
                             WAY(polls_between_turns),
                             WAY(spins_on_a_mutex),
                             WAY(polls_under_its_own_lock),
                             WAY(waits_for_a_condition),
                             WAY(shares_a_semaphore),
                             WAY(sleeps_for_an_hour),
                             WAY(watches_the_clock),
                             WAY(counts_its_polls),
                             WAY(reads_the_counter),
                             WAY(computes),
                             WAY(computes_with_a_test_in_a_function),
                             WAY(yields_in_a_computation),
                             WAY(times_each_item),
                             WAY(passes_a_timer_file_on),
                             WAY(waits_for_any_signal),
                             WAY(times_out),
                             WAY(uses_a_timer_file),
                             WAY(is_woken_by_timers),
                             WAY(cancels_and_kills),
                             WAY(frees_the_stack_of_a_joined_thread),
                             WAY(keeps_its_port),
                             WAY(splices),
                             WAY(spins_on_two_words),
                             WAY(spins_until_signals_come),
                             WAY(waits_on_an_eventfd),
                             WAY(locks_a_file),
                             WAY(spawns),
                             WAY(is_given_a_port),
                             WAY(asks_who_it_is),
                             {0}};
  return go_one_way(argc, argv, ways);
}
