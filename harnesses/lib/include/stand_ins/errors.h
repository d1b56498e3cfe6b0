/* Assert and ereport. An ERROR unwinds to PG_TRY, and is a violation if there is none. */
#ifndef STAND_INS_ERRORS_H
#define STAND_INS_ERRORS_H

#include "miscadmin.h"

LC_FLAG(errors, false, "an operation that can fail, such as a read from disk, may raise an ERROR");
LC_PROPERTY("error", "an ERROR that the workload does not expect is raised, or a FATAL or a PANIC");

sigjmp_buf* PG_exception_stack;
ErrorContextCallback* error_context_stack;

static int error_level;
static const char* error_text = "";

void LC_DEFAULT(ExceptionalCondition)(const char* condition) {
  lc_fail("assertion", "Assert(%s) fails", condition);
}

bool LC_DEFAULT(errstart)(int level) {
  if (level < ERROR) return false;
  error_level = CritSectionCount > 0 ? PANIC : level;
  return true;
}
bool LC_DEFAULT(errstart_cold)(int level) { return LC_DEFAULT(errstart)(level); }
bool LC_DEFAULT(message_level_is_interesting)(int level) { return level >= ERROR; }

void LC_DEFAULT(errmsg)(const char* format) { error_text = format; }
void LC_DEFAULT(errmsg_internal)(const char* format) { error_text = format; }
LC_IGNORE_BY_DEFAULT(errcode)
LC_IGNORE_BY_DEFAULT(errcode_for_file_access)
LC_IGNORE_BY_DEFAULT(errdetail)
LC_IGNORE_BY_DEFAULT(errdetail_internal)
LC_IGNORE_BY_DEFAULT(errdetail_log)
LC_IGNORE_BY_DEFAULT(errhint)
LC_IGNORE_BY_DEFAULT(FlushErrorState)

static const char* level_name(void) {
  return error_level == ERROR ? "ERROR" : error_level == FATAL ? "FATAL" : "PANIC";
}

static void fail_with_error(void) { lc_fail("error", "%s: %s", level_name(), error_text); }

void LC_DEFAULT(pg_re_throw)(void) {
  if (error_level != ERROR || PG_exception_stack == NULL) fail_with_error();
  siglongjmp(*PG_exception_stack, 1);
}

void LC_DEFAULT(errfinish)(void) {
  InterruptHoldoffCount = QueryCancelHoldoffCount = 0;
  lc_remark("%s: %s", level_name(), error_text);
  LC_DEFAULT(pg_re_throw)();
}

/* For a stand-in of something that can fail. */
static inline void maybe_raise_error(const char* what) {
  if (errors && CritSectionCount == 0 && lc_maybe(what)) {
    error_level = ERROR;
    error_text = what;
    LC_DEFAULT(errfinish)();
  }
}

/* In PG_CATCH: whether the message's format begins so. */
static inline bool error_was(const char* start) {
  return strncmp(error_text, start, strlen(start)) == 0;
}

#endif
