/* Where the releases of sinvaladt.c differ. */
#ifndef SINVAL_VERSIONS_H
#define SINVAL_VERSIONS_H

/* Before 17 a backend takes the first free slot. From then on its number is its slot. */
#if PG_VERSION_NUM >= 170000
#define FIRST_SLOT FIRST_PROC_NUMBER
#define SLOT_OF_ADDRESSEE(number) (number)
#else
#define FIRST_SLOT 0
#define SLOT_OF_ADDRESSEE(backend_id) ((backend_id)-1)
#endif

static void make_queue(void) {
#if PG_VERSION_NUM >= 190000
  set_up_shared_memory(&SharedInvalShmemCallbacks);
#elif PG_VERSION_NUM >= 170000
  SharedInvalShmemInit();
#else
  CreateSharedInvalidationState();
#endif
}

#endif
