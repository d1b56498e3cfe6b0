"""The shipped harnesses, on the tree that LOCKCHECK_POSTGRES names."""

import json
import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from end_to_end import ROOT, EndToEnd, schema_errors

TREE = os.environ.get("LOCKCHECK_POSTGRES", "")
HARNESSES = ROOT / "harnesses"
SAMPLES = ROOT.parent / "shared/patches"


@unittest.skipUnless(TREE, "LOCKCHECK_POSTGRES names no source tree")
class Harnesses(EndToEnd):
    def test_each_has_a_quick_scenario_that_verifies(self) -> None:
        quick = [each.with_name("quick.json") for each in sorted(HARNESSES.glob("*/harness.c"))]
        quick = [each for each in quick if (Path(TREE) / json.loads(each.read_text()).get("needs", "")).exists()]
        for result in self.json(*quick)["results"]:
            self.assertEqual(result["verdict"], "verified")
            self.assertRegex("\n".join(result["assumes"]), r"(?m)^PostgreSQL \d")

    def test_each_scenario_fits_the_schema_and_asks_something(self) -> None:
        for path in HARNESSES.glob("*/*.json"):
            with self.subTest(str(path.relative_to(ROOT))):
                scenario = json.loads(path.read_text())
                self.assertEqual(schema_errors(scenario, "scenario"), [])
                self.assertTrue(scenario.get("description"), "it needs a description")
                if scenario.get("expect", "verified") == "verified":
                    self.assertTrue(scenario.get("must_reach"), "it needs must_reach")

    def test_the_manuals_example_verifies(self) -> None:
        blocks = (ROOT / "docs/harnesses.md").read_text().split("```")
        self.write("harness.c", next(each[2:] for each in blocks if each.startswith("c\n")))
        self.write("s.json", next(each[5:] for each in blocks if each.startswith("json\n")))
        self.lockcheck("s.json", "--set", "processes=2")

    def test_an_edit_is_checked_and_the_tree_is_only_read(self) -> None:
        tree = self.copy_of_tree()
        source = tree / "src/backend/storage/lmgr/lwlock.c"
        # No waiter is ever woken.
        source.write_text(source.read_text().replace("PGSemaphoreUnlock(", "(void) ("))
        before = self.snapshot(tree)
        result = self.result(HARNESSES / "lwlock/quick.json", "--postgres", tree, "--memory-model", "sc", code=1)
        self.assertEqual(result["kinds"], ["lost-wakeup"])
        self.assertIn("src/backend/storage/lmgr/lwlock.c", json.dumps(result["trace"]))
        self.assertEqual(self.snapshot(tree), before)

    def test_shm_mq_verifies_on_each_processor(self) -> None:
        results = self.json(HARNESSES / "shm-mq/quick.json")["results"]
        self.assertEqual([each["verdict"] for each in results], ["verified"] * 4)

    def test_a_fast_path_after_the_exchange_needs_lse(self) -> None:
        tree = self.copy_of_tree()
        source = tree / "src/backend/storage/lmgr/lwlock.c"
        test = "if (!(pg_atomic_read_u32(&lock->state) & LW_FLAG_HAS_WAITERS)) return;"
        patched, count = re.subn(r"pg_atomic_exchange_u64\(.*;", rf"\g<0> {test}", source.read_text(), count=1)
        if count == 0:
            self.skipTest("in this version the variable is not atomic")
        source.write_text(patched)
        report = self.json(HARNESSES / "lwlock/quick-variable.json", "--postgres", tree, "--memory-model", "hardware", code=1)
        failed = {each["memory_model"]: each["kinds"] for each in report["results"] if each["verdict"] != "verified"}
        self.assertEqual(failed, {"arm-llsc": ["lost-wakeup"], "power": ["lost-wakeup"]})

    def test_a_checkpoint_is_refused_after_an_edit_to_a_file_that_is_compiled_late(self) -> None:
        tree = self.copy_of_tree()
        words = (HARNESSES / "latches/quick.json", "--postgres", tree, "--checkpoint", "saved")
        self.lockcheck(*words)
        self.lockcheck(*words)
        with (tree / "src/backend/utils/init/globals.c").open("a") as source:
            source.write("int added;\n")
        self.assertIn("saved", self.lockcheck(*words, code=2).stderr)

    def copy_of_tree(self) -> Path:
        tree = self.folder / "tree"
        shutil.copytree(TREE, tree, symlinks=True, ignore=shutil.ignore_patterns("doc", "contrib", "test", "po"))
        return tree

    @staticmethod
    def snapshot(tree: Path) -> dict[Path, int]:
        return {each: each.lstat().st_mtime_ns for each in tree.rglob("*")}


# It is no skipped test without them, or CTest would list the whole folder as skipped.
if TREE and SAMPLES.is_dir() and "PACKAGE_VERSION='18." in (Path(TREE) / "configure").read_text():

    class Samples(EndToEnd):
        def test_a_review_gives_the_samples_for_lwlocks_their_exit_codes(self) -> None:
            subprocess.run([sys.executable, SAMPLES / "make-patches", SAMPLES / "edits.jsonl", TREE, self.folder], check=True)
            for row in map(json.loads, (SAMPLES / "edits.jsonl").read_text().splitlines()):
                if row["file"].endswith("lwlock.c"):
                    with self.subTest(row["name"]):
                        words = (f"{row['name']}.patch", "--only", "lwlock/", "--stop-early")
                        self.lockcheck("review", *words, code=0 if row["verdict"] == "safe" else 1)
