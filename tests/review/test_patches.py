"""Patches as people send them, and branches as they keep them."""

import base64
import gzip
import re
import shutil
import subprocess
import textwrap

from end_to_end import ROOT
from small_server import COUNTER, FLAG, HARMLESS, HERE, HOME, LATE_LOCK, NO_BARRIER, PLAN, SmallServer, worse

ON_X86 = ("--only", "flag/", "--memory-model", "x86")


class Patches(SmallServer):
    def test_each_form_of_one_patch_gives_the_same_verdict(self) -> None:
        plain = self.diff(NO_BARRIER)
        head = "From: a@example.invalid\nSubject: [PATCH] Faster\nMIME-Version: 1.0\n"
        forms: dict[str, str | bytes] = {
            "gzip": gzip.compress(plain.encode()),
            "crlf": plain.replace("\n", "\r\n"),
            "utf-16": plain.encode("utf-16"),
            "no prefix": plain.replace(" a/", " ").replace(" b/", " "),
            "offset": re.sub(r"@@ -\d+,(\d+) \+\d+,", r"@@ -40,\1 +40,", plain),
            "base64": f"{head}Content-Transfer-Encoding: base64\n\n{base64.encodebytes(plain.encode()).decode()}",
        }
        for name, content in forms.items():
            with self.subTest(name):
                self.assertTrue(worse(self.report(self.write("p", content), *ON_X86, code=1)))

    def test_a_tree_with_other_line_ends_takes_it(self) -> None:
        patch = self.write("p", self.diff(NO_BARRIER))
        (self.tree / FLAG).write_bytes((self.tree / FLAG).read_bytes().replace(b"\n", b"\r\n"))
        self.assertTrue(worse(self.report(patch, *ON_X86, code=1)))

    def test_a_series_is_applied_in_order_from_files_or_from_one_mailbox(self) -> None:
        self.commit("Begin")
        self.commit("Rename", (FLAG, "full_barrier();", "(full_barrier());"))
        self.git("mv", PLAN, "src/core/planner.c")
        self.commit("Break", (FLAG, "(full_barrier());", ""))
        self.write("series.mbox", self.git("format-patch", "--stdout", "--cover-letter", "HEAD~2"))
        files = self.git("format-patch", "--cover-letter", "-o", str(self.folder), "HEAD~2").split()
        self.git("checkout", "HEAD~2")
        for words in [files, ["series.mbox"]]:
            report = self.report(*words, *ON_X86, code=1)
            self.assertEqual(len(report["patches"]), 2)
            self.assertEqual({each["file"] for each in report["changed"]}, {FLAG, PLAN, "src/core/planner.c"})
        self.assertIn("does not apply", self.review(*reversed(files), code=2).stderr)

    def test_a_temporary_folder_inside_a_repository_loses_no_patch(self) -> None:
        subprocess.run(["git", "init", "-q", self.folder], check=True)
        self.commit("Begin")
        self.edit(NO_BARRIER)
        self.write("p", self.git("diff"))
        self.git("checkout", ".")
        self.assertTrue(worse(self.report("p", *ON_X86, code=1)))

    def test_what_is_no_patch_for_this_tree_is_refused(self) -> None:
        context = f"*** a/{FLAG}\n--- b/{FLAG}\n***************\n*** 5 ****\n-   full_barrier();\n--- 4 ----\n"
        cases: list[tuple[str | bytes, str]] = [
            ("", "no patch in it"),
            ("Please find the patch attached.\n", "no patch in it"),
            (self.diff(NO_BARRIER).replace("raised", "lowered"), "does not apply"),
            (self.diff(NO_BARRIER)[:-30], "does not apply"),
            (self.diff(("doc/manual.txt", "The", "A")).replace("manual.\n", "guide.\n"), "does not apply"),
            (f"--- /dev/null\n+++ b/{FLAG}\n@@ -0,0 +1 @@\n+int again;\n", "already exists"),
            (self.diff(HARMLESS) + context, "context diff"),
            (self.diff(HARMLESS) + "-  full_barrier();\n", "outside every hunk"),
            (self.diff(HARMLESS) + "Only in a/src/core: flag.c\n", "Only in"),
            (f"Subject: [PATCH 2/2] Faster\n\n{textwrap.indent(self.diff(NO_BARRIER), '  ')}", "no patch in the mail"),
            (f'Content-Type: multipart/mixed; boundary=b\n\n--b\n\n{self.diff(HARMLESS)}--b\nContent-Type: application/gzip\n\n--b--\n', "attachment"),
            (gzip.compress(self.diff(NO_BARRIER).encode())[:-20], "cannot read"),
            (f"diff -c a/{FLAG} b/{FLAG}\n{context}", "context diff"),
        ]
        for content, words in cases:
            with self.subTest(content):
                self.assertIn(words, self.review(self.write("p", content), code=2).stderr)
        self.assertIn("absent: cannot read", self.review("absent", code=2).stderr)
        self.assertIn("needs a patch", self.review(code=2).stderr)

    def test_a_patch_cannot_write_outside_its_view(self) -> None:
        adding = "--- /dev/null\n+++ b/{}\n@@ -0,0 +1 @@\n+text\n"
        link = "diff --git a/src/out b/src/out\nnew file mode 120000\n--- /dev/null\n+++ b/src/out\n@@ -0,0 +1 @@\n"
        self.write("link", f"{link}+{self.folder}\n\\ No newline at end of file\n")
        self.review(self.write("up", adding.format("../../../escaped")), code=2)
        self.review("link", self.write("through", adding.format("src/out/escaped")), code=2)
        self.assertEqual(list(self.folder.rglob("escaped")), [])


class Branches(SmallServer):
    def test_a_branch_is_compared_with_where_it_left_its_base(self) -> None:
        self.commit("Begin")
        self.git("branch", "work")
        self.commit("Break it on master", NO_BARRIER)
        self.git("checkout", "work")
        self.commit("Tidy", HARMLESS)
        self.assertEqual([each["name"] for each in self.report("--base", "master", code=0)["changed"]], ["counter_add"])

        self.git("update-index", "--assume-unchanged", COUNTER)
        self.edit(LATE_LOCK)
        self.assertIn("harnesses/counter/quick.json sc", worse(self.report("--base", "master", code=1)))

    def test_a_file_that_is_not_added_counts_and_so_does_a_patch_on_top(self) -> None:
        self.commit("Begin")
        self.assertIn("nothing that is checked", self.report("--base", "HEAD", code=0)["conclusion"])
        self.write("tree/src/core/new.c", '#include "base.h"\nvoid hold(int* lock) { LockTake(lock); }\n')
        self.assertEqual([each["name"] for each in self.report("--base", "HEAD", code=3)["not_run"]], ["hold"])
        self.assertTrue(worse(self.report(self.write("p", self.diff(NO_BARRIER)), "--base", "HEAD", code=1)))

    def test_a_tree_may_lie_below_the_top_of_its_repository(self) -> None:
        outer = self.tree
        self.tree = outer / "vendor/server"
        shutil.copytree(HERE / "tree", self.tree)
        for words in [["init", "-q"], ["add", "-A"]]:
            subprocess.run(["git", *words], cwd=outer, check=True)
        self.git("commit", "-m", "Begin")
        self.edit(NO_BARRIER)
        self.assertTrue(worse(self.report("--base", "HEAD", *ON_X86, code=1)))

    def test_a_base_that_git_does_not_know_is_refused(self) -> None:
        self.assertIn("needs a git checkout", self.review("--base", "master", code=2).stderr)
        self.commit("Begin")
        self.assertIn("no commit", self.review("--base=--help", code=2).stderr)

    def test_the_recipe_for_a_fork(self) -> None:
        recipe = (ROOT / "docs/ci.md").read_text().split("```yaml\n")[1].split("```")[0]
        (command,) = re.findall(r"- run: >\n((?: {10}.*\n)+)", recipe)
        self.write("tree/src/tools/lockcheck/scripts/check", f'#!/bin/sh\nexec {HOME}/lockcheck "$@"\n')
        (self.tree / "src/tools/lockcheck/scripts/check").chmod(0o755)
        shutil.copytree(HERE / "harnesses/flag", self.tree / "src/test/lockcheck/harnesses/flag")
        self.commit("Begin")
        self.git("update-ref", "refs/remotes/origin/master", "HEAD")
        for edit, code in [(HARMLESS, 0), (NO_BARRIER, 1)]:
            self.commit("Change", edit)
            done = subprocess.run(
                " ".join(textwrap.dedent(command).split()),
                shell=True,
                cwd=self.tree,
                env={**self.environment, "BASE": "origin/master", "RUNNER_TEMP": str(self.folder)},
                capture_output=True,
                text=True,
            )
            self.assertEqual(done.returncode, code, done.stderr)
        self.assertIn("src/test/lockcheck/harnesses/flag/quick.json [power]", (self.folder / "review.html").read_text())
