"""Searches that are killed, interrupted or cut, and then resumed."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

from end_to_end import PROGRAM, ROOT, Run
from searches import SAVING, SEARCHES, LongRun, lasting

KILLS = 20
OF_VERSION_1 = ("--no-reduction=node-sets", "--no-reduction=covering")
ENDLESS = ("--set=backends=8", "--set=buffers=4", "--set=pages=8", "--no-reduction=renumbering")
RENUMBERED = ("--set=backends=4", "--set=buffers=3", "--set=pages=6")
STORED = Path(__file__).parent / "checkpoints"


class Resuming(LongRun):
    def test_twenty_kills_change_nothing(self) -> None:
        dice = random.Random(7)
        os.mkfifo(self.folder / "unread")  # so that no run ends before it is killed
        sizes = set()
        for expect in SEARCHES:
            with self.subTest(expect):
                scenario = self.search(expect)
                unbroken = self.result(scenario, *SAVING)
                whole = self.saved_size()
                (self.folder / "saved").unlink()
                for size in sorted(dice.randrange(whole * 2 // 3) for _ in range(KILLS)):
                    jobs = f"--jobs={dice.randint(1, 3)}"
                    process = self.start(PROGRAM, scenario, *SAVING, jobs, "--output=unread")
                    self.wait_for_more_than(size, process)
                    time.sleep(dice.random() * dice.choice([0.002, 0.02]))
                    process.kill()
                    self.assertEqual(process.wait(), -signal.SIGKILL)
                    sizes.add((expect, self.saved_size()))
                resumed = self.result(scenario, *SAVING)
                self.assertEqual(lasting(resumed), lasting(unbroken))
                self.assertEqual(lasting(resumed), lasting(self.result(scenario)))
                self.assertGreater(resumed["stats"]["resumed"], 0)
                (self.folder / "saved").unlink()
        self.assertGreater(len(sizes), 2 * len(SEARCHES))

    def test_a_signal_saves_and_says_incomplete(self) -> None:
        scenario = self.search("verified")
        endless = (*ENDLESS, "--checkpoint", "saved", "--checkpoint-every", "1h")
        for each in (signal.SIGINT, signal.SIGTERM):
            with self.subTest(each.name):
                signal.signal(each, signal.SIG_DFL)  # whoever started the tests may ignore it
                process = self.start(PROGRAM, scenario, scenario, *endless, "--format=json")
                self.wait_for_more_than(0, process)
                time.sleep(0.5)
                process.send_signal(each)
                results = json.loads(process.communicate()[0])["results"]
                self.assertEqual(process.returncode, 3)
                for result in results:
                    self.assertEqual(result["verdict"], "incomplete")
                    self.assertEqual(result["reason"], "the search was interrupted")
                stats = results[0]["stats"]
                room = f"--max-ram={2 * stats['peak_bytes'] // 2**20 + 30}M"
                again = self.json(scenario, scenario, *endless, room, code=3)
                self.assertGreater(again["results"][0]["stats"]["resumed"], 0)
                (self.folder / "saved").unlink()

    def test_a_search_cut_by_a_limit_goes_on_without_it(self) -> None:
        words = (self.search("verified"), "--checkpoint", "saved")
        cut = self.result(*words, "--max-ram=1M", code=3)
        resumed = self.result(*words)
        self.assertEqual(resumed["stats"]["resumed"], cut["stats"]["states"])
        self.assertEqual(lasting(resumed), lasting(self.result(words[0])))

    def test_a_search_that_turns_to_renumbering_goes_on_with_it(self) -> None:
        words = (self.search("verified"), *RENUMBERED)
        unbroken = self.result(*words)
        plain = self.result(*words, "--no-reduction=renumbering")
        self.assertLess(4 * unbroken["stats"]["states"], plain["stats"]["states"])
        for resumed in (0, unbroken["stats"]["states"]):
            result = self.result(*words, "--checkpoint=saved")
            self.assertEqual(lasting(result), lasting(unbroken))
            self.assertEqual(result["stats"]["resumed"], resumed)

    def test_a_folder_and_a_sweep_resume_each_search(self) -> None:
        scenario = self.search("verified")
        self.write("other.json", json.dumps({"model": "wal/inserting-at", "memory_model": "rc11"}))
        for words, key in [(["."], "results"), (["sweep", scenario, "--vary=pages=3..4"], "rows")]:
            first, again = (self.json(*words, "--checkpoint", key)[key] for _ in range(2))
            self.assertEqual([each["stats"]["resumed"] for each in first], [0, 0])
            self.assertEqual(
                [each["stats"]["resumed"] for each in again],
                [each["stats"]["states"] for each in first],
            )

    def test_stored_checkpoints_of_each_version_resume(self) -> None:
        stored = sorted(STORED.glob("*.checkpoint"))
        self.assertTrue(stored)
        for checkpoint in stored:
            with self.subTest(checkpoint.name):
                shutil.copy(checkpoint, self.folder / "saved")
                scenario = checkpoint.with_suffix(".json")
                resumed = self.json(scenario, "--checkpoint", "saved")["results"]
                # A search of version 1 goes on without the reductions that came after it.
                flags = OF_VERSION_1 * (checkpoint.stem == "v1")
                fresh = self.json(scenario, "--engine=states", *flags)["results"]
                for each, unbroken in zip(resumed, fresh, strict=True):
                    self.assertIn(each["stats"]["resumed"], range(10, each["stats"]["states"]))
                    self.assertEqual(lasting(each), lasting(unbroken))


class Refusing(LongRun):
    def refused(self, *words: str | Path, why: str) -> None:
        before = (self.folder / "saved").read_bytes()
        done = self.lockcheck(*words, "--checkpoint", "saved", code=2)
        self.assertIn(why, done.stderr)
        self.assertNotIn("verified\n", done.stdout)
        self.assertEqual((self.folder / "saved").read_bytes(), before)

    def test_another_search_is_refused(self) -> None:
        scenario = self.search("verified")
        self.result(scenario, "--checkpoint", "saved")
        self.refused(scenario, "--set", "backends=2", why="backends=3")
        self.refused(scenario, "--memory-model", "tso", why="[tso]")
        self.refused(scenario, "--no-reduce", why="--no-reduce")
        self.refused(scenario, "--no-reduction=node-sets", why="--no-reduction node-sets")
        self.refused(scenario, "--engine", "graphs", why="is for the states engine")
        self.refused(scenario, "--output", "saved", why="would replace the checkpoint")

    def test_an_edited_model_is_refused(self) -> None:
        self.lockcheck("new", "own")
        self.lockcheck("own", "--checkpoint", "saved")
        for source in (self.folder / "own").glob("*.cpp"):
            source.write_text(source.read_text() + "// edited\n")
        self.refused("own", why="from another search")

    def test_another_kind_of_file_is_refused(self) -> None:
        for content in ("", (ROOT / "README.md").read_text()):
            self.write("saved", content)
            self.refused(self.search("verified"), why="not a lockcheck checkpoint")
        self.write("saved", b"lockcheck checkpoint\n\x03" + bytes(23))
        self.refused(self.search("verified"), why="version 3")

    def test_a_full_disk_fails_the_run_and_keeps_the_last_save(self) -> None:
        scenario = self.search("verified")
        for words in ([scenario], ["sweep", scenario, "--least=spare_entries"]):
            done = self.on_a_small_disk(*words, *SAVING)
            self.assertEqual(done.returncode, 2)
            self.assertIn("saved: cannot write", done.stderr)
            self.assertEqual(self.files(), ["saved", scenario])
            self.assertGreater(self.saved_size(), 1000)
            self.lockcheck(*words, "--checkpoint=saved")
            (self.folder / "saved").unlink()

    def on_a_small_disk(self, *words: str) -> Run:
        return subprocess.run(
            [PROGRAM, *words],
            cwd=self.folder,
            text=True,
            capture_output=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000)),
        )


class Growth(LongRun):
    def test_it_names_the_threads_and_objects(self) -> None:
        scenario = self.search("verified")
        self.assertNotIn("growth", self.result(scenario))
        few, many = (self.result(scenario, "--growth", f"--set=pages={n}") for n in (3, 5))
        self.assertEqual(few["growth"]["sampled"], few["stats"]["states"])
        self.assertEqual(few["growth"]["threads"][0]["name"], "backend 0 and 2 like it")
        tags = [
            each["values"]
            for result in (few, many)
            for each in result["growth"]["objects"]
            if each["name"] == "buffer *.tag"
        ]
        self.assertLess(tags[0], tags[1])

    def test_a_large_search_that_is_cut_explains_itself(self) -> None:
        done = self.lockcheck(self.search("verified"), *ENDLESS, "--max-ram=60M", code=3)
        self.assertRegex(done.stdout, r"growth .*\n +backend 0 and 7 like it: [\d,]+ places")
