/* Where the releases of the AIO subsystem differ. It is new in 18. */
#ifndef AIO_VERSIONS_H
#define AIO_VERSIONS_H

#if PG_VERSION_NUM >= 190000
#include "storage/subsystems.h"
#endif

static void make_aio_memory(void) {
#if PG_VERSION_NUM >= 190000
  set_up_shared_memory(&AioShmemCallbacks);
#else
  AioShmemInit();
#endif
}

/* From 19, a check that does not wait may ask the method to reap. */
static void offer_check(IoMethodOps* ops, void (*check)(PgAioHandle*, uint64)) {
#if PG_VERSION_NUM >= 190000
  ops->check_one = check;
#endif
}

#endif
