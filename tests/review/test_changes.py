"""What a review makes of each kind of change."""

import json
import random
import shutil
import xml.etree.ElementTree as ElementTree

from small_server import COUNTER, FLAG, HARMLESS, HEADER, HERE, LATE_LOCK, LOCK, NO_BARRIER, PLAN
from small_server import SmallServer, not_run, worse

PROCESSORS = ["arm", "arm-llsc", "power", "tso"]


class Verdicts(SmallServer):
    def test_a_safe_change_passes_and_only_its_scenario_is_run(self) -> None:
        report = self.report_on(HARMLESS, code=0)
        checks = {(each["scenario"], each["memory_model"], each["outcome"]) for each in report["checks"]}
        self.assertEqual(checks, {("harnesses/counter/quick.json", each, "same") for each in ["sc", *PROCESSORS]})
        self.assertEqual((report["unaffected"], report["not_run"]), (["harnesses/flag/quick.json"], []))

    def test_a_race_is_worse_and_its_trace_marks_the_patch(self) -> None:
        text = self.review(self.write("p.patch", self.diff(LATE_LOCK)), "--trace-dir", "traces", code=1).stdout
        for words in ["BROKEN: 1 scenario got worse", "data-race (WORSE)", "(PATCH line 7)", "(PATCHED)"]:
            self.assertIn(words, " ".join(text.replace("|", "").split()))
        self.assertLessEqual(max(len(line) for line in text.splitlines() if "--postgres" not in line), 72)
        self.assertIn("counter-quick.sc.json", self.files("traces"))

    def test_a_lost_barrier_is_worse_on_the_processors_alone(self) -> None:
        self.assertEqual(worse(self.report_on(NO_BARRIER, code=1)), {f"harnesses/flag/quick.json {each}" for each in PROCESSORS})

    def test_a_change_through_a_macro_in_a_header_is_found(self) -> None:
        report = self.report_on((HEADER, "__ATOMIC_SEQ_CST", "__ATOMIC_RELEASE"), code=1)
        self.assertIn("harnesses/flag/quick.json power", worse(report))

    def test_a_header_that_is_added_in_front_of_another_is_found(self) -> None:
        hiding = ["#include_next <base.h>", "#undef full_barrier", "#define full_barrier()"]
        patch = "--- /dev/null\n+++ b/src/core/base.h\n@@ -0,0 +1,3 @@\n" + "".join(f"+{each}\n" for each in hiding)
        self.assertIn("harnesses/flag/quick.json tso", worse(self.report(self.write("p.patch", patch), code=1)))

    def test_a_header_that_is_only_asked_about_is_found(self) -> None:
        self.edit((FLAG, "  full_barrier();", '#if !__has_include("fast.h")\n  full_barrier();\n#endif'))
        self.report_on((PLAN, "* 2", "* 3"), code=0)
        self.assertTrue(worse(self.report(self.write("p.patch", "--- /dev/null\n+++ b/src/include/fast.h\n@@ -0,0 +1 @@\n+\n"), code=1)))

    def test_a_macro_that_seems_to_be_part_of_the_next_function_is_found(self) -> None:
        setting = "#define SETTING(name, value) int name = value;\nSETTING(mark, 1)\nint unused(void) {\n  return 0;\n}\n"
        self.edit((FLAG, "bool flag_enter", f"{setting}bool flag_enter"), (FLAG, "[side] = 1", "[side] = mark"))
        self.assertTrue(worse(self.report_on((FLAG, "mark, 1", "mark, 0"), code=1)))

    def test_a_change_is_found_in_a_file_that_numbers_its_own_lines(self) -> None:
        self.edit((FLAG, "bool flag_enter", "#line 100\nbool flag_enter"))
        self.assertTrue(worse(self.report_on(NO_BARRIER, code=1)))

    def test_a_pass_says_that_renumbered_constants_were_not_followed(self) -> None:
        self.edit((PLAN, "int plan_cost", "enum {\n  NONE,\n  SPARE,\n  LOCKED,\n};\nint plan_cost"))
        text = self.review(self.write("p.patch", self.diff((PLAN, "  SPARE,\n", ""))), code=0).stdout
        self.assertIn("a change to an enum renumbers", " ".join(text.split()))

    def test_a_weak_function_that_the_change_overrides_does_not_pass(self) -> None:
        weak = "__attribute__((weak))\nvoid order(void) {\n  full_barrier();\n}\n"
        self.edit((FLAG, "  full_barrier();", "  order();"), (FLAG, "bool flag_enter", f"{weak}bool flag_enter"))
        report = self.report_on((PLAN, "int plan_cost", "void order(void) {}\nint plan_cost"), code=4)
        self.assertIn("order is a weak symbol", report["checks"][0]["error"]["message"])

    def test_a_pass_says_that_dropped_code_counts_as_run(self) -> None:
        patch = self.write("p.patch", self.diff((COUNTER, "seen + STEP", "seen + (sizeof(long) == 4 ? 0 : STEP)")))
        for each in ["text", "json", "junit", "tap", "html"]:
            with self.subTest(each):
                text = self.review(patch, "--format", each, code=0).stdout
                self.assertIn("drops from within a line", " ".join(text.replace("#", "").split()))

    def test_a_lost_path_is_worse(self) -> None:
        report = self.report_on((COUNTER, "return seen;", "return 0;"), code=1)
        self.assertEqual({each["after"] for each in report["checks"]}, {"path not reached"})

    def test_a_fix_is_better(self) -> None:
        self.edit(NO_BARRIER)
        report = self.report_on((FLAG, "  return", "  full_barrier();\n  return"), code=0)
        self.assertEqual({each["outcome"] for each in report["checks"]}, {"same", "better"})

    def test_a_scenario_that_failed_before_clears_nothing(self) -> None:
        self.edit(NO_BARRIER)
        report = self.report_on((FLAG, "= 1;", "= 2;"), code=3)
        self.assertIn("failed-before", {each["outcome"] for each in report["checks"]})
        self.assertEqual(self.report_on(HARMLESS, code=0)["failing_anyway"], ["harnesses/flag/quick.json"])

    def test_a_search_that_is_cut_is_incomplete_and_is_not_kept(self) -> None:
        edit = (COUNTER, "seen + STEP", "seen + STEP + 0")
        self.assertEqual({each["outcome"] for each in self.report_on(edit, code=3, words=("--max-time", "0"))["checks"]}, {"cut"})
        self.report_on(edit, code=0)

    def test_code_that_does_not_compile_is_2_even_if_no_harness_runs_it(self) -> None:
        for file, old in [(COUNTER, "return seen;"), (PLAN, "rows * 2;")]:
            patch = self.write("p.patch", self.diff((file, old, "nonsense;")))
            self.assertIn(f"{file}:", self.review(patch, code=2).stderr)

    def test_a_harness_that_no_longer_fits_is_4(self) -> None:
        changed = "void LockDrop(long lock)"
        retyped = [(file, "void LockDrop(int* lock)", changed) for file in [HEADER, LOCK]]
        retyped += [(LOCK, "_n(lock, 0", "_n((int*)lock, 0"), *[(COUNTER, "LockDrop(&", "LockDrop((long)&")] * 2]
        self.assertIn("Change its stand-in", self.report_on(*retyped, code=4)["checks"][0]["error"]["message"])
        shorter = [(file, "Flags* flags, int side)", "Flags* flags, int side, int more)") for file in [HEADER, FLAG]]
        self.assertIn("too few arguments", self.review(self.write("p.patch", self.diff(*shorter)), code=4).stdout)

    def test_own_harnesses_run_beside_the_shipped_ones(self) -> None:
        shutil.copytree(HERE / "harnesses/counter", self.folder / "mine")
        (self.folder / "mine/quick.json").unlink()
        edit = (COUNTER, "+= STEP", "+= 2 * STEP")
        self.report_on(edit, code=3)
        report = self.report_on(edit, code=0, words=("--harnesses", "mine"))
        self.assertEqual(len([each for each in report["checks"] if each["scenario"] == "mine/twice.json"]), 5)
        self.report_on(edit, code=0, words=("--size", "full"))

    def test_a_scenario_for_another_version_is_left_out(self) -> None:
        self.write("mine/s.json", json.dumps({"load": "none.c", "needs": "src/core/future.c"}))
        self.assertEqual(self.report_on(HARMLESS, code=0, words=("--harnesses", "mine"))["not_for_this_tree"], ["mine/s.json"])

    def test_choices_of_scenarios_are_reported_or_refused(self) -> None:
        report = self.report_on(NO_BARRIER, code=3, words=("--skip", "flag/"))
        self.assertEqual(report["left_out"], ["harnesses/flag/quick.json"])
        self.assertIn("--only flga", self.review("p.patch", "--only", "flga", code=2).stderr)

    def test_selection_and_the_cache_change_no_verdict(self) -> None:
        dice = random.Random(15)
        edits = [HARMLESS, LATE_LOCK, NO_BARRIER, (PLAN, "* 2", "* 3"), (HEADER, "STEP 1", "STEP 0")]
        edits += [(COUNTER, "+ 0", "+ 1"), (COUNTER, "counter->value = 0; }", "counter->value = 1; }")]
        for _ in range(5):
            chosen = dice.sample(edits, 2)
            with self.subTest(chosen):
                usual = self.report_on(*chosen, code=None)
                every = self.report_on(*chosen, code=None, words=("--every-scenario", "--no-cache"))
                self.assertEqual(len(every["checks"]), 10)
                self.assertEqual((usual["status"], worse(usual), not_run(usual)), (every["status"], worse(every), not_run(every)))

    def test_what_was_found_before_comes_from_the_cache_until_its_code_changes(self) -> None:
        patch = self.write("p.patch", self.diff((PLAN, "* 2", "* 3")))
        self.review(patch, code=0)
        self.assertEqual(self.review(patch, code=0).stderr, "")
        self.edit((FLAG, "= 1;", "= 7;"))
        self.assertEqual({line.split(":")[0] for line in self.review(patch, code=0).stderr.splitlines()}, {"before harnesses/flag/quick.json"})

    def test_each_format_has_the_violation_and_the_lines_that_did_not_run(self) -> None:
        patch = self.write("p.patch", self.diff(NO_BARRIER, (COUNTER, "+ 0", "+ ('<' > '&')")))
        reports = {each: self.review(patch, "--format", each, code=1).stdout for each in ["junit", "tap", "sarif", "html"]}
        suite = ElementTree.fromstring(reports["junit"])
        self.assertEqual([each.get("type") for each in suite.iter("error")], ["not-run"] * 2)
        self.assertEqual(len(list(suite.iter("failure"))), 4)
        self.assertEqual(reports["tap"].count("\nnot ok"), 6)
        results = json.loads(reports["sarif"])["runs"][0]["results"]
        places = {each["ruleId"]: each["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for each in results}
        self.assertEqual((set(places), places["not-run"]), ({"assertion", "not-run"}, COUNTER))
        self.assertIn("(PATCHED)", reports["html"])
        self.assertNotIn("'<'", reports["html"])


class LinesNotRun(SmallServer):
    def test_a_change_outside_any_protocol_passes_and_is_listed(self) -> None:
        for edit, name in [((PLAN, "* 2", "* 3"), "plan_cost"), ((HEADER, "LIMIT 8", "LIMIT 9"), "PLAN_LIMIT")]:
            self.assertEqual(not_run(self.report_on(edit, code=0)), {(name, side, "never run", False) for side in ["added", "removed"]})

    def test_comments_spacing_and_other_files_change_nothing(self) -> None:
        edits = [(COUNTER, "  int seen;", "\n  int   seen; /* by us */"), ("doc/manual.txt", "The", "A")]
        text = self.review(self.write("p.patch", self.diff(*edits)), code=0).stdout
        self.assertIn("nothing that is checked has changed", text)
        self.assertIn("doc/manual.txt", text)

    def test_each_way_of_not_having_run(self) -> None:
        for edit, name, side, why in [
            ((COUNTER, "  counter->value = 0;\n", "  counter->value = 1;\n"), "counter_reset", "added", "never run"),
            ((COUNTER, "    counter->value += STEP;\n", ""), "counter_add", "removed", "never run"),
            ((COUNTER, "if (twice)", "if (twice && seen > 0)"), "counter_add", "added", "run only in part"),
            ((COUNTER, "  return seen;", "#ifdef OTHER\n  counter->value = 0;\n#endif\n  return seen;"), "counter_add", "added", "compiled to nothing"),
            ((COUNTER, "  return seen;", "  if (0)\n    counter->value = 0;\n  return seen;"), "counter_add", "added", "compiled to nothing"),
            ((COUNTER, "+ 0", "+ 1"), "counter_peek", "added", "never run"),
            ((COUNTER, "(pointer))->value)", "(pointer))->lock)"), "VALUE_OF", "added", "never run"),
            ((COUNTER, "counter->value = 0; }", "counter->value = 0;\n  __atomic_thread_fence(5); }"), "counter_init", "added", "run only with no other process beside it"),
            ((LOCK, "__ATOMIC_RELEASE", "__ATOMIC_RELAXED"), "LockDrop", "added", "replaced by a stand-in"),
            ((HEADER, "SLOTS 16", "SLOTS 32"), "SLOTS", "added", "redefined by a harness"),
            ((COUNTER, "    counter->value += STEP;", "#line 8\n    counter->value += 2;"), "counter_add", "added", "in a file with a #line"),
            ((PLAN, "  int cost", '# 8 "src/core/counter.c"\n  int cost'), "", "added", "in a file with a #line"),
            ((HEADER, '"serialise"', '""'), "full_barrier", "added", "compiled to nothing"),
        ]:
            with self.subTest(edit):
                self.assertIn((name, side, why, True), not_run(self.report_on(edit, code=3)))

    def test_what_only_seems_to_have_run(self) -> None:
        drop, branch = "  LockDrop(&counter->lock);\n", "  if (twice) {\n    counter->value += STEP;\n  }\n"
        self.edit((COUNTER, "  return seen;", "  switch (twice + 0) {\n    case 0:\n      seen += 0;\n  }\n  return seen;"))
        for old, new in [
            (branch + drop, drop + branch),
            ("    case 0:\n", "    case 1:\n    case 0:\n"),
            ("seen + STEP", "seen + (twice ? 99 : 1)"),
            ("  return seen;", "  if (twice) { LockDrop(&counter->lock); __builtin_abort(); }\n  return seen;"),
            ("  return seen;", "#ifdef OTHER\n  FENCE;\n#endif\n  return seen;"),
            ("void counter_reset", "#define LockTake(lock) ((void)0)\nvoid counter_reset"),
        ]:
            with self.subTest(new):
                self.report_on((COUNTER, old, new), code=3)

    def test_locking_in_what_is_no_plain_function(self) -> None:
        user = "\nvoid user(Counter* counter) {\n  LockTake(&counter->lock);\n%s\n}\n"
        for code, old, new in [
            ("#define SAFE\n" + user % "#ifdef SAFE\n  counter->value = 1;\n#endif", "#define SAFE\n", ""),
            ("#define HANDLER(name) void name(int* lock)\nHANDLER(own) {\n  LockTake(lock);\n}\n", "Take(lock)", "Drop(lock)"),
            ("#define OP(name, op) void name(int* at) { op(at); }\nOP(own, LockTake);\n", "own, LockTake", "own, LockDrop"),
            ("void (*take)(int*) = LockTake;\n", "= LockTake", "= LockDrop"),
            ("volatile int ready __attribute__((aligned(8)));\n", "volatile int ready", "int ready"),
            ("enum { MODE =\n  1,\n};\n" + user % "  counter->value = MODE;", "  1,", "  2,"),
            ("extern void* shared;\nvoid wipe(void) {\n  __builtin_memset(shared, 0, 8);\n}\n", "0, 8", "1, 8"),
        ]:
            with self.subTest(code):
                (self.tree / PLAN).write_text(f'#include "base.h"\n{code}')
                self.report_on((PLAN, old, new), code=3)

    def test_a_function_that_took_a_lock_only_before_counts(self) -> None:
        unlocked = "void counter_reset(void* counter) {\n  *(int*)counter = 0;\n}"
        text = (self.tree / COUNTER).read_text()
        old = text[text.index("void counter_reset") : text.index("\n\n#define")]
        self.assertIn(("counter_reset", "added", "never run", True), not_run(self.report_on((COUNTER, old, unlocked), code=3)))

    def test_a_line_that_ran_only_under_sc_is_not_enough(self) -> None:
        shutil.copytree(HERE / "harnesses/counter", self.folder / "mine")
        (self.folder / "mine/twice.json").rename(self.folder / "mine/quick-twice-sc.json")
        edit = (COUNTER, "+= STEP", "+= 2 * STEP")
        report = self.report_on(edit, code=3, words=("--harnesses", "mine"))
        self.assertIn(("counter_add", "added", "run only without weak memory", True), not_run(report))
        self.report_on(edit, code=0, words=("--harnesses", "mine", "--memory-model", "sc"))

    def test_what_has_no_code_of_its_own_has_run_with_what_uses_it(self) -> None:
        for edit in [
            (COUNTER, "  int seen;", "  long seen;"),
            (COUNTER, "seen + STEP", "seen +\n    1"),
            (COUNTER, "counter->value = 0; }", "counter->value = 1 - 1; }"),
            (COUNTER, "  int seen;", '  int seen, spare[sizeof(int)];\n  _Static_assert(STEP > 0, "");'),
            (HEADER, "STEP 1", "STEP 2"),
            (HEADER, "  int value;", "  int value;\n  int spare;"),
        ]:
            with self.subTest(edit):
                self.assertEqual(self.report_on(edit, code=0)["not_run"], [])
