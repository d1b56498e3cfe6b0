/* What a backend's cache must know. Each sender numbers its changes to the catalog from 1, and
 * sends a message for each. */
#ifndef SINVAL_CACHE_H
#define SINVAL_CACHE_H

LC_FLAG(nested, false, "a backend may look for messages again while it handles one");

LC_PROPERTY("wrong-message", "a message arrives that nobody sent, or twice, or out of order");
LC_PROPERTY("skipped-message", "a message is passed over, with no reset to make up for it");
LC_PROPERTY("stale-cache", "a backend looks for messages, and misses one that was sent before");

LC_PATH("received", "a backend handles a message");
LC_PATH("reset", "a backend is told to discard its whole cache");
LC_PATH("nested", "a message is handled inside the handling of another");

#define MOST_SENDERS 4

static struct {
  int changed[MOST_SENDERS];
  int committed[MOST_SENDERS]; /* passed on as a relation's lock would, once the send is over */
}* catalog;

static int sources; /* the senders, and one more for the backlog */
static int last_message[MOST_SENDERS], known[MOST_SENDERS];
static bool is_nested;

static void send_changes(int source, int count) {
  SharedInvalidationMessage batch[2 * QUEUE_SIZE] = {0};
  static int sent[MOST_SENDERS];
  for (int each = 0; each < count; each++) {
    batch[each].rc.dbId = source;
    batch[each].rc.relId = ++sent[source];
  }
  __atomic_store_n(&catalog->changed[source], sent[source], __ATOMIC_RELAXED);
  SendSharedInvalidMessages(batch, count);
  __atomic_store_n(&catalog->committed[source], sent[source], __ATOMIC_RELEASE);
}

/* Only the queue orders these reads after the changes whose messages will not come. */
static void load_cache(void) {
  for (int source = 0; source < sources; source++)
    known[source] = __atomic_load_n(&catalog->changed[source], __ATOMIC_RELAXED);
}

static void handle_reset(void) {
  lc_reached("reset");
  load_cache();
}

static void accept_messages(void);

static void handle_message(SharedInvalidationMessage* message) {
  const int source = message->rc.dbId, change = message->rc.relId;
  lc_require(source < sources && change > last_message[source], "wrong-message",
             "change %d of sender %d arrives out of turn", change, source);
  lc_require(change <= known[source] + 1, "skipped-message",
             "change %d of sender %d arrives, and the cache has only %d", change, source,
             known[source]);
  last_message[source] = change;
  known[source] = Max(known[source], change);
  lc_reached(is_nested ? "nested" : "received");
  if (nested && !is_nested && lc_maybe("looks for messages again")) {
    is_nested = true;
    accept_messages();
    is_nested = false;
  }
}

static void accept_messages(void) {
  int committed[MOST_SENDERS];
  for (int source = 0; source < sources; source++)
    committed[source] = __atomic_load_n(&catalog->committed[source], __ATOMIC_ACQUIRE);
  ReceiveSharedInvalidMessages(handle_message, handle_reset);
  for (int source = 0; source < sources; source++) {
    lc_require(known[source] >= committed[source], "stale-cache",
               "sender %d had sent %d changes, and the cache has %d", source, committed[source],
               known[source]);
  }
}

#endif
