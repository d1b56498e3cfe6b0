"""An installation whose harnesses are for a small server, so that a review takes a moment."""

import atexit
import difflib
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from end_to_end import PROGRAM, EndToEnd, Run, schema_errors

HERE = Path(__file__).resolve().parent
BUILD = Path(PROGRAM).parent
COUNTER, FLAG, LOCK, PLAN = (f"src/core/{name}.c" for name in ["counter", "flag", "lock", "plan"])
HEADER = "src/include/base.h"

Edit = tuple[str, str, str]  # a file, and a text in it with what takes its place
NO_BARRIER: Edit = (FLAG, "  full_barrier();\n", "")
HARMLESS: Edit = (COUNTER, "seen + STEP", "STEP + seen")
LATE_LOCK: Edit = (
    COUNTER,
    "  LockTake(&counter->lock);\n  seen = counter->value;\n",
    "  seen = 0 + counter->value;\n  LockTake(&counter->lock);\n",
)


def install() -> Path:
    home = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, home)
    shutil.copy(PROGRAM, home)
    (home / "share/lockcheck/models").mkdir(parents=True)
    shutil.copytree(HERE / "harnesses", home / "share/lockcheck/harnesses")
    for name in ["lib", "include"]:
        (home / name).symlink_to(BUILD / name)
    return home


HOME = install()


@unittest.skipUnless((BUILD / "lib/lockcheck/liblockcheck_c.so").exists(), "there is no C front end")
class SmallServer(EndToEnd):
    def setUp(self) -> None:
        super().setUp()
        self.tree = self.folder / "tree"
        shutil.copytree(HERE / "tree", self.tree)
        (self.folder / "tmp").mkdir()
        self.environment = {
            **os.environ,
            "LOCKCHECK_CACHE": str(HOME / "cache"),
            "TMPDIR": str(self.folder / "tmp"),
            "LOCKCHECK_POSTGRES": "",
        }

    def diff(self, *edits: Edit) -> str:
        texts: dict[str, str] = {}
        for file, old, new in edits:
            text = texts.get(file) or (self.tree / file).read_text()
            self.assertIn(old, text)
            texts[file] = text.replace(old, new, 1)
        return "".join(
            line
            for file, text in texts.items()
            for line in difflib.unified_diff(
                (self.tree / file).read_text().splitlines(True), text.splitlines(True), f"a/{file}", f"b/{file}"
            )
        )

    def edit(self, *edits: Edit) -> None:
        for file, old, new in edits:
            text = (self.tree / file).read_text()
            self.assertIn(old, text)
            (self.tree / file).write_text(text.replace(old, new, 1))

    def review(self, *words: str | Path, code: int | None) -> Run:
        """Each review must leave the tree as it was, and nothing of its own behind."""
        before = self.snapshot()
        done = subprocess.run(
            [HOME / "lockcheck", "review", "--postgres", self.tree, *words],
            cwd=self.folder,
            env=self.environment,
            text=True,
            capture_output=True,
        )
        if code is not None:
            self.assertEqual(done.returncode, code, done.stdout[-3000:] + done.stderr)
        self.assertEqual(self.snapshot(), before)
        self.assertEqual(self.files("tmp"), [])
        return done

    def report(self, *words: str | Path, code: int | None) -> Any:
        document = json.loads(self.review(*words, "--format", "json", code=code).stdout)
        self.assertEqual(schema_errors(document, "review"), [])
        return document

    def report_on(self, *edits: Edit, code: int | None, words: tuple[str, ...] = ()) -> Any:
        return self.report(self.write("p.patch", self.diff(*edits)), *words, code=code)

    def git(self, *words: str) -> str:
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        return subprocess.run(["git", *identity, *words], cwd=self.tree, check=True, text=True, capture_output=True).stdout

    def commit(self, subject: str, *edits: Edit) -> None:
        if not (self.tree / ".git").exists():
            self.git("init", "-b", "master")
        self.edit(*edits)
        self.git("add", "-A")
        self.git("commit", "-m", subject)

    def snapshot(self) -> dict[Path, int]:
        return {each: each.lstat().st_ctime_ns for each in self.tree.rglob("*")}


def worse(report: Any) -> set[str]:
    return {f"{each['scenario']} {each['memory_model']}" for each in report["checks"] if each["outcome"] == "worse"}


def not_run(report: Any) -> set[tuple[str, str, str, bool]]:
    return {
        (each["name"], each["side"], line["why"], each["matters"]) for each in report["not_run"] for line in each["lines"]
    }
