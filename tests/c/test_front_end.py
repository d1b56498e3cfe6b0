"""What a harness's author sees: faults in the C, errors in the harness, traces, and each command."""

import json
from typing import Any

from harnesses import WithHarness

ONE = """
static struct record { int count; unsigned flags; struct record* next; int *pointer; } *records;
static void first(void) { %s }
static void second(void) { %s }
void lc_setup(void) {
  records = lc_shared(2 * sizeof *records, "records");
  %s
  lc_processes("first", 1, NULL, first);
  lc_processes("second", 1, NULL, second);
}
"""
MESSAGE = """
static struct { int data, flag; } *s;
static void sender(void) { s->data = 1; __atomic_thread_fence(5); __atomic_store_n(&s->flag, 1, 0); }
static void receiver(void) {
  while (!__atomic_load_n(&s->flag, 2)) continue;
  lc_require(s->data == 1, "assertion", "it is stale");
}
void lc_setup(void) {
  s = lc_shared(sizeof *s, "s");
  lc_processes("sender", 1, NULL, sender);
  lc_processes("receiver", 2, NULL, receiver);
}
"""


class FrontEnd(WithHarness):
    def two(self, first: str, second: str = "", set_up: str = "", before: str = "", **keys: Any) -> str:
        return self.harness(before + ONE % (first, second, set_up), **keys)


class Faults(FrontEnd):
    def test_each_bad_access_is_a_violation(self) -> None:
        publish = "int own = 1; __atomic_store_n(&records->pointer, &own, 5); lc_idle();"
        use = "int* at = __atomic_load_n(&records->pointer, 5); if (at) records->count = *at;"
        for first, second, words in [
            ("records[2].count = 1;", "", "4 bytes at offset 48 of records, which has 48"),
            ("records->next->count = 1;", "", "null pointer"),
            ("int far = 1 << 30; records[far].count = 1;", "", "wild pointer"),
            ("int* block = lc_allocate(4); lc_free(block); *block = 1;", "", "was freed"),
            ("*(char*)\"text\" = 1;", "", "constant"),
            (publish, use, "private memory of first"),
        ]:
            with self.subTest(first):
                result = self.result(self.two(first, second, expect="invalid-access"))
                self.assertIn(words, result["trace"]["violation"]["message"])

    def test_a_division_by_zero_is_a_violation(self) -> None:
        self.lockcheck(self.two("records->flags = 1 / records->count;", expect="undefined-behaviour"))

    def test_a_race_is_found_until_the_field_is_declared(self) -> None:
        bodies = ("records->count = 1;", "records->flags = records->count;")
        self.lockcheck(self.two(*bodies, expect="data-race", memory_model=["sc", "tso", "rc11"]))
        result = self.result(self.two(*bodies, 'lc_racy(records->count, "it is a hint");'))
        self.assertIn("records->count races on purpose: it is a hint", result["assumes"])

    def test_declared_ranges_may_overlap(self) -> None:
        both = 'lc_racy(records[0], "a hint"); lc_racy(records->flags, "another");'
        self.lockcheck(self.two("records->count = 1;", "records->count = 2;", both))

    def test_a_variable_that_is_not_set_is_zero(self) -> None:
        body = 'int ok; if (lc_maybe("it is set")) ok = 1; lc_require(ok, "assertion", "it is not");'
        self.lockcheck(self.two(body, expect="assertion"))

    def test_a_trace_may_end_in_front_of_a_step_that_was_never_run(self) -> None:
        fails = 'records->count = 1; lc_fail("assertion", "now");'
        late = "lc_semaphore_wait(&records[1].count); records[1].flags = 1; lc_idle(); records[1].next = 0;"
        self.lockcheck(self.two(fails, late, "records[1].count = 1;", expect="assertion"), "--no-infer", "warm-up")

    def test_a_store_of_the_first_value_still_races(self) -> None:
        self.lockcheck(self.two("memset(records, 0, 48);", "records[1].next = NULL;", expect="data-race"))

    def test_a_loop_on_what_nobody_writes_is_a_hang(self) -> None:
        self.lockcheck(self.two("while (*(volatile int*)&records->count == 0) continue;", expect="livelock"))

    def test_a_count_that_nothing_reads_does_not_keep_a_search_from_ending(self) -> None:
        body = "static long turns; for (;;) { turns++; records->count++; lc_idle(); lc_progress(); }"
        result = self.result(self.two(body, set_up="lc_statistic(records->count);"), "--max-ram", "50M")
        self.assertIn("records->count", " ".join(result["assumes"]))

    def test_a_count_that_is_read_is_kept(self) -> None:
        turn = "turns++; __atomic_store_n(&records->count, 1, 0);"
        check = 'lc_require(turns == 3, "assertion", "it is %d", turns);'
        for body in (f"{turn} {turn} {turn} {check}", f"{turn} {turn} turns++; {check}"):
            self.lockcheck(self.two(body, "__atomic_load_n(&records->count, 0);", before="int turns;"))

    def test_a_value_that_only_a_rare_run_reads_is_kept(self) -> None:
        saw = " && ".join(f"__atomic_load_n(&records->count, 0) == {each}" for each in (2, 2, 9, 10, 10, 10, 19))
        first = f'kept = 7; if ({saw}) lc_require(kept != 7, "assertion", "it is kept");'
        second = "for (int each = 0; each < 20; each++) __atomic_store_n(&records->count, each, 0);"
        self.lockcheck(self.two(first, second, before="volatile int kept;", expect="assertion"))

    def test_a_local_is_kept_for_a_longjmp(self) -> None:
        before = "jmp_buf out; void leave(int* at) { __atomic_store_n(at, 0, 0); longjmp(out, 1); }"
        body = (
            "int kept = __atomic_load_n(&records->count, 0) + 7;"
            "if (setjmp(out) == 0) leave(&records->count);"
            'else lc_require(kept == 7, "assertion", "it is %d", kept);'
        )
        self.lockcheck(self.two(body, "__atomic_load_n(&records->count, 0);", before=before))


class Errors(FrontEnd):
    def test_a_compile_error_is_in_the_compilers_words(self) -> None:
        self.assertIn("use of undeclared identifier 'typo'", self.lockcheck(self.two("typo;"), code=2).stderr)

    def test_what_cannot_be_run_is_named_with_its_place(self) -> None:
        for first, set_up, words in [
            ('__asm__ volatile("nop; wfe");', "", 'the assembly "nop wfe". Write LC_STAND_IN(first)'),
            ("void missing(void); missing();", "", "LC_STAND_IN(missing)"),
            ("volatile __int128 wide = 1;", "", "more than 64 bits"),
            ('lc_reached("nowhere");', "", "not declared with LC_PATH"),
            ('lc_shared(4, "late");', "", "only set-up"),
            ("records->flags = records->count;", "lc_statistic(records->count);", "lc_statistic"),
            ("*(char*)&records->count = 1; __atomic_fetch_add(&records->count, 1, 5);", "", "in parts"),
        ]:
            with self.subTest(first):
                error = self.lockcheck(self.two(first, set_up=set_up), code=4).stderr
                self.assertIn(words, error)
                self.assertRegex(error, r"first, at h\.c:\d+")

    def test_what_is_never_reached_does_no_harm(self) -> None:
        self.lockcheck(self.two('if (records->count) __asm__ volatile("wfe");'))

    def test_a_stand_in_that_does_not_fit_is_refused(self) -> None:
        before = "void target(int number);\nvoid LC_STAND_IN(target)(void* pointer) {}\n"
        self.assertIn("no longer takes", self.lockcheck(self.two("target(1);", before=before), code=4).stderr)

    def test_what_would_be_passed_over_is_refused(self) -> None:
        for before, first, code, words in [
            ("static void LC_AROUND(first)(void) {}\n", "", 2, "may not be static"),
            ("#define SIZE 16\n#define SIZE 4096\n", "", 2, "redefined"),
            ("__attribute__((constructor)) void early(void) {}\n", "", 4, "constructor"),
            ("__attribute__((weak)) void target(void) {}\n", "target();", 4, "target is a weak symbol"),
            ("__attribute__((weak)) int setting = 1;\n", "if (!setting) return;", 4, "setting is a weak symbol"),
            ("__attribute__((weak)) void hook(void);\n", "if (!hook) return;", 4, "address of a weak symbol"),
            ("long target(void);\nint LC_STAND_IN(target)(void) { return -1; }\n", "target();", 4, "another type"),
        ]:
            with self.subTest(before):
                self.assertIn(words, self.lockcheck(self.two(first, before=before), code=code).stderr)

    def test_a_refusal_names_its_parameter(self) -> None:
        scenario = self.two("", set_up='lc_refuse("fast", "it needs %d", 2);', before='LC_FLAG(fast, true, "go");\n')
        self.assertIn("fast cannot have this value: it needs 2", self.lockcheck(scenario, code=2).stderr)

    def test_a_new_header_that_hides_another_counts(self) -> None:
        scenario = self.two('lc_require(CHAR_BIT == 8, "assertion", "no");', before='#include "limits.h"\n')
        self.lockcheck(scenario)
        self.write("limits.h", "#define CHAR_BIT 9\n")
        self.lockcheck(scenario, code=1)

    def test_a_missing_tree_is_named(self) -> None:
        self.setenv("LOCKCHECK_POSTGRES", "")
        scenario = self.harness('#include "postgres.h"\n')
        self.assertIn("--postgres DIR", self.lockcheck(scenario, code=2).stderr)
        self.assertIn("not PostgreSQL's source", self.lockcheck(scenario, "--postgres", ".", code=2).stderr)

    def test_an_edit_to_a_header_counts(self) -> None:
        self.write("limit.h", "#define LIMIT 1\n")
        scenario = self.two('lc_require(LIMIT == 1, "assertion", "no");', before='#include "limit.h"\n')
        self.lockcheck(scenario)
        self.write("later.h", "#define LIMIT 1\n")
        self.edit("limit.h", "#define LIMIT 1", '#include "later.h"')
        self.lockcheck(scenario)
        self.edit("later.h", "1", "2")
        self.lockcheck(scenario, code=1)


class StandIns(FrontEnd):
    BEFORE = """static int target(int number) { return number; }
        int LC_DEFAULT(target)(void) { return 10; }
        int LC_AROUND(target)(int number) { return 100 + LC_INNER(target)(number); }
    """

    def test_each_is_used_and_listed_unless_it_is_turned_off(self) -> None:
        for set_up, own, wanted in [
            ("", "", 110),
            ("", "int LC_STAND_IN(target)(int number) { return 2 * number; }\n", 102),
            ('lc_use_real("target");', "", 101),
        ]:
            body = f'lc_require(target(1) == {wanted}, "assertion", "no");'
            result = self.result(self.two(body, set_up=set_up, before=self.BEFORE + own))
            self.assertEqual("place of target" in " ".join(result["assumes"]), not set_up)

    def test_an_around_runs_or_is_listed(self) -> None:
        before = 'void LC_AROUND(%s)(void) { lc_fail("assertion", "it ran"); }\n'
        self.lockcheck(self.two("", before=before % "first", expect="assertion"))
        self.assertIn("never ran", " ".join(self.result(self.two("", before=before % "frist"))["assumes"]))


class Commands(FrontEnd):
    def test_a_trace_has_the_codes_own_words_and_replays(self) -> None:
        before = "#define DIRTY 4\nstatic void mark(unsigned* word, int bits) { __atomic_fetch_or(word, bits, 5); }\n"
        scenario = self.two(
            "records[1].next = records; mark(&records[1].flags, DIRTY);",
            'lc_require(__atomic_load_n(&records[1].flags, 5) == 0 || !records[1].next, "assertion", "at %d", -1);',
            "lc_show_flag(records[1].flags, DIRTY);",
            before,
            expect="assertion",
        )
        text = self.lockcheck(scenario, "--trace-dir", "traces").stdout
        trace = json.dumps(json.loads((self.folder / "traces/h.json").read_text()))
        for words in ("records[1].flags", "mark(&records[1].flags, 4)", "DIRTY", "&records[0]", "at -1", "h.c"):
            self.assertIn(words, text + trace)
        self.lockcheck("replay", "traces", "--load", "h.c")

    def test_a_trace_replays_whatever_was_known_to_be_constant(self) -> None:
        scenario = self.two(
            "records[1].count = 1;",
            'lc_require(records->flags + records->count + records[1].count == 0, "assertion", "no");',
            'lc_racy(records[1].count, "it is a hint");',
            expect="assertion",
        )
        self.lockcheck(scenario, "--no-infer", "constants", "--trace-dir", "traces")
        self.assertIn("records[0].flags", (self.folder / "traces/h.json").read_text())
        self.lockcheck("replay", "traces", "--load", "h.c")

    def test_every_engine_and_any_number_of_jobs(self) -> None:
        self.write("stale.c", (self.folder / self.harness(MESSAGE)).with_suffix(".c").read_text().replace(", 2))", ", 0))"))
        stale = self.scenario_of("stale.c", expect="data-race", memory_model="rc11")
        for flags in [("--engine", "graphs"), ("--engine", "states", "--jobs", "3")]:
            self.lockcheck("h.json", "--memory-model", "sc,tso,rc11", *flags)
            self.lockcheck(stale, *flags)
        self.lockcheck(stale, "--engine", "random")

    def test_random_runs_do_not_start_again_for_each_value_that_proves_live(self) -> None:
        first = """for (int each = 0; each < 40; each++) kept[each] = 7;
            int which = lc_choose(40, "which");
            for (int each = 0; each < 16; each++) __atomic_store_n(&records->count, 1, 0);
            if (lc_choose(3000, "luck") == 0) lc_require(kept[which] == 7, "assertion", "it is lost");"""
        scenario = self.two(first, "__atomic_load_n(&records->count, 0);", before="volatile long kept[40];")
        result = self.result(scenario, "--engine", "random", "--max-time", "3", code=3)
        self.assertEqual(result["kinds"], [])
        self.assertLessEqual(result.get("restarts", 0), 2)

    def test_barriers(self) -> None:
        text = self.lockcheck("barriers", self.harness(MESSAGE, memory_model="rc11")).stdout
        self.assertIn("can be release fence", text)
        self.assertIn("needed", text)

    def test_a_checkpoint_keeps_what_was_inferred(self) -> None:
        words = (self.harness(MESSAGE), "--no-infer", "warm-up", "--checkpoint", "saved", "--jobs", "2")
        first, second = self.result(*words), self.result(*words)
        self.assertEqual(first["stats"]["states"], second["stats"]["states"])
        self.assertEqual(second["stats"]["resumed"], second["stats"]["states"])

    def test_new_writes_a_harness_that_works(self) -> None:
        self.lockcheck("new", "mine", "--c")
        self.assertIn("2 as expected", self.lockcheck("mine/scenarios").stdout)
