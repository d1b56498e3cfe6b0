/* The lock, and what must hold of it whoever uses it. */
#ifndef LWLOCK_CONTRACT_H
#define LWLOCK_CONTRACT_H

LC_INTEGER(stray_posts, 0, 0, 6, "how many processes may get a semaphore post from elsewhere");

LC_PROPERTY("lost-post", "a semaphore ends with a different count than others posted");
LC_PROPERTY("left-held", "a lock is still held or waited for, though every process has let go");
LC_PATH("stray-post", "a semaphore is posted from outside the lock");

static LWLock *lock, *next_lock;
static int process_count;
static int* strays_wanted;

static void set_up_contract(int count) {
  process_count = count;
  lock = lc_shared(sizeof *lock, "lock");
  next_lock = lc_shared(sizeof *next_lock, "next_lock");
  strays_wanted = lc_ghost(sizeof *strays_wanted, "strays_wanted");
  LWLockInitialize(lock, 0);
  LWLockInitialize(next_lock, 0);
}

/* A post made now can be taken at any later time, so it needs no process of its own. */
static void maybe_get_stray_post(void) {
  if (stray_posts == 0 || !lc_maybe("gets a stray post")) return;
  if (__atomic_fetch_add(strays_wanted, 1, __ATOMIC_RELAXED) >= stray_posts) return;
  lc_reached("stray-post");
  PGSemaphoreUnlock(MyProc->sem);
}

static void require_nothing_held(void) {
  lc_require(!LWLockHeldByMe(lock) && !LWLockHeldByMe(next_lock), "left-held",
             "the process still lists a lock as its own");
  lc_require(InterruptHoldoffCount == 0, "left-held", "interrupts are still held off");
}

static void require_free(LWLock* which) {
  lc_require((pg_atomic_read_u32(&which->state) & (LW_LOCK_MASK | LW_FLAG_LOCKED)) == 0,
             "left-held", "the lock or its wait list is still held");
  lc_require(proclist_is_empty(&which->waiters), "left-held", "the wait list is not empty");
}

static void check_at_rest(void) {
  require_free(lock);
  require_free(next_lock);
  int posts = 0;
  for (int number = 0; number < process_count; number++) {
    lc_require(proc_of(number)->lwWaiting == LW_WS_NOT_WAITING, "left-held",
               "a process is still marked as waiting");
    posts += *(int*)proc_of(number)->sem;
  }
  const int strays = Min(*strays_wanted, stray_posts);
  lc_require(posts == strays, "lost-post",
             "the semaphores hold %d posts, but %d came from outside the lock", posts, strays);
}

#endif
