/* sinvaladt.c and sinval.c, with sizes so small that a few messages fill the queue.
 *
 * Each file defines its own sizes. So ours are put on the preprocessor's stack first, and a word
 * that the file uses after its definitions takes them off again. */
#ifndef SINVAL_SMALL_QUEUE_H
#define SINVAL_SMALL_QUEUE_H

#include "postgres.h"

#include "access/xact.h"
#include "storage/proc.h"
#include "storage/sinvaladt.h"
#include "utils/inval.h"

enum { QUEUE_SIZE = 4, AT_A_TIME = 2 };

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wmacro-redefined"
#pragma clang diagnostic ignored "-Wignored-pragmas"

#define MAXNUMMESSAGES QUEUE_SIZE
#define CLEANUP_QUANTUM 1
#define WRITE_QUANTUM AT_A_TIME
#define MAXINVALMSGS AT_A_TIME
#pragma push_macro("MAXNUMMESSAGES")
#pragma push_macro("CLEANUP_QUANTUM")
#pragma push_macro("WRITE_QUANTUM")
#pragma push_macro("MAXINVALMSGS")

#define PRAGMA(words) _Pragma(#words)
#define RESTORE(name) PRAGMA(pop_macro(name))

#define ProcState \
  RESTORE("MAXNUMMESSAGES") RESTORE("CLEANUP_QUANTUM") RESTORE("WRITE_QUANTUM") ProcState
#include "storage/ipc/sinvaladt.c"
#undef ProcState

#define messages RESTORE("MAXINVALMSGS") messages
#include "storage/ipc/sinval.c"
#undef messages

#pragma clang diagnostic pop

_Static_assert(MAXNUMMESSAGES == QUEUE_SIZE && CLEANUP_QUANTUM == 1 && WRITE_QUANTUM == AT_A_TIME &&
                   MAXINVALMSGS == AT_A_TIME,
               "the queue's sizes were not replaced");

#endif
