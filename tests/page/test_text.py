"""The folded text of real traces."""

from pathlib import Path

from browsers import FAST_PATH
from end_to_end import ROOT, EndToEnd


class Text(EndToEnd):
    def assert_page_tells(self, scenario: str, *parts: str) -> None:
        self.lockcheck(scenario, "--trace-dir", "traces")
        text = self.lockcheck("show", f"traces/{scenario}").stdout
        self.assertLessEqual(len(text.splitlines()), 80)
        self.assertLessEqual(max(map(len, text.splitlines())), 72)
        self.assertTrue(text.isascii())
        self.assertRegex(" ".join(text.split("\n\n")[1].split()), ".*".join(parts))

    def test_the_borrow_scan_misses_an_entry_that_moves_behind_it(self) -> None:
        scenario = self.scenario(
            model="eviction/release-then-acquire",
            params={"freelists": 2, "spare_entries": 0},
            expect="table-overflow",
        )
        self.assert_page_tells(
            scenario,
            "get_hash_entry",
            r"read freelist (\d)\S*: 0",
            r"write freelist \1\S* = 1",
            r"write freelist (\d)\S* = 0",
            r"read freelist \2\S*: 0",
        )

    def test_the_fast_path_misses_the_waiter_and_the_waiter_misses_the_store(self) -> None:
        parts = ("LWLockUpdateVar", "store", "load", "LWLockQueueSelf", r"\+HAS_WAITERS", "STALE")
        self.assert_page_tells(self.scenario(**FAST_PATH), *parts)

    def text_of(self, scenario: str | Path, *flags: str) -> str:
        self.lockcheck(ROOT / "scenarios" / scenario, "--trace-dir", "traces")
        return " ".join(self.lockcheck("show", "traces/" + self.files("traces")[0], *flags).stdout.split())

    def test_an_error_is_never_folded(self) -> None:
        self.assertIn(" ERROR ", self.text_of("eviction/error-between-locks.json").split("step ", 1)[1])

    def test_an_abstract_lock_shows_no_insides(self) -> None:
        params = {"locks": 2, "announce": False, "insertion_locks": "abstract"}
        text = self.text_of(self.folder / self.scenario(model="wal/insertion", params=params, expect="deadlock"), "--every-step")
        self.assertRegex(text, r"LWLockWaitForVar.*finds WALInsert\[\d\] held")
        self.assertNotIn("watched", text)

    def test_a_race_names_the_side_that_lacks_its_barrier(self) -> None:
        text = self.text_of("bugs/06-unlock-barrier-before.json")
        self.assertRegex(text, r"backend 0 writes buffer 0\.tag.*A barrier is missing in backend 0 between")

    def test_the_cause_can_be_left_out(self) -> None:
        scenario = self.scenario(**FAST_PATH)
        self.assertIn("step", self.result(scenario)["trace"]["cause"])
        self.assertEqual(self.result(scenario, "--no-cause")["trace"]["cause"], {})

    def test_the_trace_of_a_weakened_barrier_replays(self) -> None:
        self.lockcheck("barriers", ROOT / "scenarios/bugs/01-latch-barriers-after.json", "--trace-dir", "traces")
        replayed = self.lockcheck("replay", "traces").stdout
        self.assertGreaterEqual(replayed.count("ok "), 3)
