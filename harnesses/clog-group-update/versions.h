/* Where the releases of clog.c and slru.c differ. */
#ifndef CLOG_GROUP_UPDATE_VERSIONS_H
#define CLOG_GROUP_UPDATE_VERSIONS_H

/* Before 17 one lock covers every page. From then on there are two banks here, so that
 * neighbouring pages have different locks. */
#if PG_VERSION_NUM >= 170000
#define NO_PROC ((uint32)INVALID_PROC_NUMBER)
#define LOCK_OF_PAGE(page) SimpleLruGetBankLock(XactCtl, page)
#define PAGE_LOCKS 2
typedef int64 PageNumber;
#else
#define NO_PROC INVALID_PGPROCNO
#define LOCK_OF_PAGE(page) XactSLRULock
#define PAGE_LOCKS 1
typedef int PageNumber;
#endif

#if PG_VERSION_NUM >= 190000
void LC_STAND_IN(ShmemRequestInternal)(ShmemStructOpts* options) {
  shmem_slru_init(lc_shared(options->size, "%s", options->name), options);
}
LC_IGNORE(pgstat_count_slru_blocks_zeroed)
LC_IGNORE(pgstat_count_slru_blocks_hit)
LC_IGNORE(pgstat_count_slru_blocks_read)
LC_IGNORE(pgstat_count_slru_blocks_written)
#else
LC_IGNORE(pgstat_count_slru_page_zeroed)
LC_IGNORE(pgstat_count_slru_page_hit)
LC_IGNORE(pgstat_count_slru_page_read)
LC_IGNORE(pgstat_count_slru_page_written)
#endif

static void make_commit_log(void) {
#if PG_VERSION_NUM >= 170000
  transaction_buffers = PAGE_LOCKS * SLRU_BANK_SIZE;
#endif
#if PG_VERSION_NUM >= 190000
  set_up_shared_memory(&CLOGShmemCallbacks);
#else
  CLOGShmemInit();
#endif
}

#endif
