"""Searches of many rounds, one for each kind of verdict, and a way to catch them part way."""

import json
import subprocess
import time
from pathlib import Path
from typing import Any

from end_to_end import EndToEnd

SEARCHES: dict[str, dict[str, Any]] = {
    "verified": {"model": "eviction/release-then-acquire", "params": {"backends": 3}},
    "table-overflow": {
        "model": "eviction/release-then-acquire",
        "params": {"backends": 4, "buffers": 4, "pages": 6, "freelists": 2, "spare_entries": 0},
    },
    "livelock": {
        "model": "eviction/evict-lock",
        "params": {"backends": 3, "placeholder": True, "writes": True}
        | {"errors": 1, "error_cleanup": False},
    },
}

SAVING = ("--checkpoint", "saved", "--checkpoint-every", "0")


def lasting(result: Any) -> Any:
    """What must not depend on how a search was run."""
    counts = [result["stats"][key] for key in ("states", "transitions")]
    return [result["verdict"], result["kinds"], counts, result["reached"], result.get("trace")]


class LongRun(EndToEnd):
    def search(self, expect: str) -> str:
        return self.write(f"{expect}.json", json.dumps({**SEARCHES[expect], "expect": expect}))

    def start(self, *words: str | Path) -> "subprocess.Popen[str]":
        process = subprocess.Popen(
            words, cwd=self.folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.terminate)
        return process

    def saved_size(self) -> int:
        saved = self.folder / "saved"
        return saved.stat().st_size if saved.exists() else 0

    def wait_for_more_than(self, size: int, process: "subprocess.Popen[str]") -> None:
        while self.saved_size() <= size:
            self.assertIsNone(process.poll(), "the search ended too soon")
            time.sleep(0.0002)
