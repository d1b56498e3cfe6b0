/* Where the releases of syncrep.c and walsender.c differ. */
#ifndef SYNC_REP_VERSIONS_H
#define SYNC_REP_VERSIONS_H

#if PG_VERSION_NUM >= 190000
#include "storage/subsystems.h"
#endif

static void make_walsender_memory(void) {
#if PG_VERSION_NUM >= 190000
  set_up_shared_memory(&WalSndShmemCallbacks);
#else
  WalSndShmemInit();
#endif
}

LC_FLAG(link_assert, true, "the unlocked look at exit asserts that a link's two pointers agree");

#if PG_VERSION_NUM >= 160000
#define queue_is_empty dlist_is_empty

static bool is_exiting;
static void note_exit(void) { is_exiting = true; }

/* That Assert can see a link that a walsender has half cleared: run quick-exit.json with
 * link_assert=true. This is the look of a build that has no Asserts. */
bool LC_AROUND(dlist_node_is_detached)(const dlist_node* link) {
  if (!link_assert && is_exiting && !LWLockHeldByMe(SyncRepLock)) return link->next == NULL;
  return LC_INNER(dlist_node_is_detached)(link);
}
#else
#define queue_is_empty SHMQueueEmpty

static void note_exit(void) {}

bool LC_STAND_IN(ShmemAddrIsValid)(void) { return true; }
#endif

#endif
