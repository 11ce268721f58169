// The target says nothing when it cannot allocate its protection domains, and never connects. Its peer
// handles that.
#include "reports/ends.h"

int main(void) {
  struct end e = {0};
  const int writes = split();
  equip(&e, NULL);
  struct card own = new_qp(&e), theirs;
  tell(&own, sizeof own);
  hear(&theirs, sizeof theirs);
  int is_equipped = 1;
  for (int i = 0; !writes && i < 256; ++i) is_equipped &= ibv_alloc_pd(e.ctx) != NULL;
  if (is_equipped) aim(&e, theirs);
  meet();
  if (writes) {
    MUST(!rdma(&e, IBV_WR_RDMA_WRITE, 0, 8));
    puts(ibv_wc_status_str(take_any(e.scq).status));
  }
  return finish();
}
