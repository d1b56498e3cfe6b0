/* The transactions that the committers end, and what the log must say of each. */
#ifndef CLOG_GROUP_UPDATE_TRANSACTIONS_H
#define CLOG_GROUP_UPDATE_TRANSACTIONS_H

#define MOST_COMMITTERS CLOG_XACTS_PER_BYTE
#define MOST_ROUNDS 3
#define MOST_PAGES 3

LC_INTEGER(committers, 2, 1, MOST_COMMITTERS, "how many backends end transactions");
LC_INTEGER(rounds, 1, 1, MOST_ROUNDS, "how many each ends");
LC_INTEGER(pages, 1, 1, MOST_PAGES - 1, "how many pages a backend's transactions are on, in turn");
enum { NONE, SAME_PAGE, NEXT_PAGE };
LC_CHOICE(subtransaction, "none|same-page|next-page", "where each has a second XID");
LC_FLAG(aborts, false, "every second transaction aborts");
LC_FLAG(asynchronous, true, "a commit has not flushed its WAL, and leaves its LSN in the log");

typedef struct {
  TransactionId xids[2]; /* the top-level one first */
  int xid_count;
  XidStatus status;
  XLogRecPtr lsn;
} Transaction;

/* The XIDs lie at the start of their pages, and every committer has one in each byte. */
#define BYTES_USED (1 + 2 * MOST_ROUNDS)

static Transaction transaction_of(int committer, int round) {
  const TransactionId top =
      round % pages * CLOG_XACTS_PER_PAGE + (1 + 2 * round) * CLOG_XACTS_PER_BYTE + committer;
  const TransactionId second =
      top + CLOG_XACTS_PER_BYTE + (subtransaction == NEXT_PAGE ? CLOG_XACTS_PER_PAGE : 0);
  const bool commits = !aborts || (committer + round) % 2 == 0;
  return (Transaction){
      .xids = {top, second},
      .xid_count = subtransaction == NONE ? 1 : 2,
      .status = commits ? TRANSACTION_STATUS_COMMITTED : TRANSACTION_STATUS_ABORTED,
      .lsn = commits && asynchronous ? 1 + round * committers + committer : InvalidXLogRecPtr};
}

static int pages_used(void) { return pages + (subtransaction == NEXT_PAGE); }

static XidStatus status_in(const char* page, TransactionId xid) {
  return page[TransactionIdToByte(xid)] >> TransactionIdToBIndex(xid) * CLOG_BITS_PER_XACT &
         CLOG_XACT_BITMASK;
}

static void for_each_xid(void (*visit)(const Transaction*, TransactionId, void*), void* argument) {
  for (int each = 0; each < committers * rounds; each++) {
    const Transaction transaction = transaction_of(each % committers, each / committers);
    for (int place = 0; place < transaction.xid_count; place++)
      visit(&transaction, transaction.xids[place], argument);
  }
}

#endif
