// An rdtsc that is hot is rewritten. Whatever instructions follow it must go on working as before.
#include "ways.h"

#ifdef __x86_64__
enum { passes = 1000 };

static uint64_t stored;

// It reads the counter, and then runs `next`. The flags, the red zone and the other registers must survive.
#define READ(name, instruction, next, expected, is_rewritten)                                              \
  static void name(void) {                                                                                 \
    uint64_t before = 0;                                                                                   \
    const unsigned char* site = NULL;                                                                      \
    for (uint64_t pass = 0; pass < passes; ++pass) {                                                       \
      uint64_t low = 0, high = 0, kept = pass, spare = 0, zone = 0;                                        \
      double real = 0.5;                                                                                   \
      bool is_below = false;                                                                               \
      __asm__ volatile(                                                                                    \
          "lea 1f(%%rip), %[site]; mov %[kept], -120(%%rsp); cmp $500, %[kept]; 1: " instruction "; " next \
          "; mov -120(%%rsp), %[zone]"                                                                     \
          : "=&a"(low), "=&d"(high), [kept] "+&S"(kept), "+&D"(spare), "+x"(real), [zone] "=r"(zone),      \
            "=@ccb"(is_below), [site] "=&r"(site), [stored] "+m"(stored)                                   \
          :                                                                                                \
          : "rcx");                                                                                        \
      REQUIRE(kept == pass && zone == pass && real == 0.5 && is_below == (pass < 500) && (expected));      \
      REQUIRE((high << 32 | low) > before);                                                                \
      before = high << 32 | low;                                                                           \
    }                                                                                                      \
    REQUIRE((*site != 0x0f) == (is_rewritten));                                                            \
    printf("%lu\n", before);                                                                               \
  }

READ(before_a_move, "rdtsc", "mov %%rax, %%rdi", spare == low, true)
READ(before_short_moves, "rdtsc", "mov %%eax, %%edi; mov %%edx, %%edx", spare == low, true)
READ(before_a_relative_store, "rdtsc", "mov %%rax, %[stored]", stored == low, true)
READ(before_the_stack, "rdtsc", "mov -120(%%rsp), %%rdi", spare == pass, true)
READ(before_a_constant, "rdtsc", "movabs $0x1122334455667788, %%rdi", spare == 0x1122334455667788, true)
READ(before_a_fence, "rdtscp", "lfence; mov %%rcx, %%rdi", spare == 0, true)
READ(before_a_jump, "rdtsc", "jmp 2f; inc %%rdi; 2:", spare == 0, false)

// Each time, it then jumps into the bytes that the rewrite has taken.
static void before_a_loop(void) {
  for (int pass = 0; pass < 20 * passes; ++pass) {
    uint64_t count = 0;
    __asm__ volatile("rdtsc; 1: add $1, %0; cmp $3, %0; jb 1b" : "+D"(count) : : "rax", "rdx");
    REQUIRE(count == 3);
  }
}

static void* read_in_turns(void* unused) {
  before_short_moves();
  return unused;
}
static void in_threads(void) { in_two_threads(read_in_turns); }
#endif

int main(int argc, char** argv) {
  const struct way ways[] = {
#ifdef __x86_64__
      WAY(before_a_move),
      WAY(before_short_moves),
      WAY(before_a_relative_store),
      WAY(before_the_stack),
      WAY(before_a_constant),
      WAY(before_a_fence),
      WAY(before_a_jump),
      WAY(before_a_loop),
      WAY(in_threads),
#endif
      {0}};
  return go_one_way(argc, argv, ways);
}
