/* The layers above and below a handle: a file, its pages, and the callbacks of a read. */
#ifndef AIO_READS_H
#define AIO_READS_H

#define MOST_READS 4
#define FILE_FD 9
#define CONTENT(block) (40 + (block))

LC_INTEGER(reads, 2, 1, MOST_READS, "how many reads the owner starts");

LC_PROPERTY("wrong-step", "a step of a read is repeated, out of order, or in the wrong process");
LC_PROPERTY("wrong-result", "a read gives the wrong page, or the wrong result");

enum Step { UNSTARTED, STAGED, TRANSFERRED, FINISHED_SHARED, FINISHED_LOCAL };
enum { NOT_YET, PUBLISHED, NEVER };

typedef struct Frame {
  int content;
  bool is_valid;
  PgAioWaitRef reference;
  int publication;
} Frame;

static Frame* pages;
static int* steps; /* a ghost, by block */

static bool is_owner(void) { return MyProc == proc_of(0); }

static void take_step(int block, enum Step step) {
  const int before = __atomic_fetch_add(&steps[block], 1, __ATOMIC_RELAXED);
  lc_require(before + 1 == step, "wrong-step", "read %d takes step %d after step %d", block, step,
             before);
}

ssize_t LC_STAND_IN(pread)(int descriptor, void* content, size_t size, off_t block) {
  take_step(block, TRANSFERRED);
  *(int*)content = CONTENT(block);
  return size;
}

/* As with a buffer, others can find the read from here on, before it is submitted. */
static void stage_read(PgAioHandle* handle, uint8 block) {
  take_step(block, STAGED);
  pgaio_io_get_wref(handle, &pages[block].reference);
  __atomic_store_n(&pages[block].publication, PUBLISHED, __ATOMIC_RELEASE);
}

/* Each callback changes the result, so that the owner can tell that it went through both. */
static PgAioResult finish_shared(PgAioHandle* handle, PgAioResult result, uint8 block) {
  lc_require(result.result == sizeof(int), "wrong-result",
             "a callback is told that %d bytes were read", result.result);
  pages[block].is_valid = true;
  take_step(block, FINISHED_SHARED);
  result.result = pages[block].content;
  return result;
}

static PgAioResult finish_local(PgAioHandle* handle, PgAioResult result, uint8 block) {
  lc_require(is_owner(), "wrong-step", "another process runs the local callback of %d", block);
  take_step(block, FINISHED_LOCAL);
  result.result++;
  return result;
}

static void require_result(int block, const PgAioReturn* got) {
  lc_require(got->result.status == PGAIO_RS_OK && got->result.result == CONTENT(block) + 1 &&
                 got->target_data.smgr.blockNum == block,
             "wrong-result", "read %d has status %d and result %d", block, got->result.status,
             got->result.result);
  lc_require(pages[block].is_valid && pages[block].content == CONTENT(block), "wrong-result",
             "page %d is not as the file has it", block);
}

/* The tables of callbacks and of targets are fixed, so these take names that are in them. */
const PgAioHandleCallbacks aio_md_readv_cb = {
    .stage = stage_read, .complete_shared = finish_shared, .complete_local = finish_local};
const PgAioHandleCallbacks aio_shared_buffer_readv_cb;
const PgAioHandleCallbacks aio_local_buffer_readv_cb;
const PgAioTargetInfo aio_smgr_target_info = {.name = "file"};

static void start_read(PgAioHandle* handle, int block) {
  struct iovec* vector;
  pgaio_io_get_iovec(handle, &vector);
  *vector = (struct iovec){&pages[block].content, sizeof(int)};
  pgaio_io_set_target(handle, PGAIO_TID_SMGR);
  pgaio_io_get_target_data(handle)->smgr.blockNum = block;
  pgaio_io_register_callbacks(handle, PGAIO_HCB_MD_READV, block);
  /* The caller must keep the descriptor open meanwhile. */
  HOLD_INTERRUPTS();
  pgaio_io_start_readv(handle, FILE_FD, 1, block);
  RESUME_INTERRUPTS();
}

#endif
