/* Modelled on https://github.com/openucx/ucx/pull/9676 ; the memlock limit as the cause is from
 * https://github.com/NVIDIA/nccl-tests/issues/206
 * A large buffer cannot be registered, but the rendezvous goes on to pack its key, and crashes. The fix
 * copies through the small buffer that is registered already. The program lowers its own limit to 1 MiB (on a
 * real NIC that binds only without CAP_IPC_LOCK). What exec must report: needs the memlock limit, or an
 * injected failure of ibv_reg_mr; then a crash, after that refused call. */
#include <sys/resource.h>

#include "ends.h"
enum { BIG = 2 << 20, AT = 4096, SIZE = 4096 };

int main(int argc, char** argv) {
  variant(argc, argv);
  MUST(!setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){1 << 20, 1 << 20}) &&
       !setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));
  struct end e = {0};
  int owner = split();
  equip(&e, NULL);
  join(&e, 2);
  if (owner) {
    char* big = malloc(BIG);
    MUST(big);
    memset(big, 7, BIG);
    struct ibv_mr* mr = ibv_reg_mr(e.pd, big, BIG, RIGHTS);
    if (fixed && !mr) {
      memcpy(e.buf + AT, big + AT, SIZE);
      mr = e.mr;
    }
    say(&e, (uintptr_t)mr->addr, 0);
    say(&e, mr->rkey, 0);
    take(e.scq);
    take(e.scq);
  } else {
    read_offered(&e, AT, SIZE);
    check_bytes(e.buf + AT, SIZE, 7);
  }
  return finish();
}
