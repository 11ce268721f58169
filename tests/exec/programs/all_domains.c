// A context can have exactly as many protection domains as the device reports.
#include "reports/ends.h"

int main(void) {
  struct end e = {0};
  struct ibv_device_attr device;
  equip(&e, NULL);
  MUST(!ibv_query_device(e.ctx, &device));
  struct ibv_pd* last = NULL;
  for (int count = 1; count < device.max_pd; ++count) MUST((last = ibv_alloc_pd(e.ctx)));
  MUST(!ibv_alloc_pd(e.ctx) && errno == ENOMEM);
  MUST(!ibv_dealloc_pd(last) && ibv_alloc_pd(e.ctx));
  return 0;
}
