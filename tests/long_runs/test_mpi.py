"""lockcheck-mpi, on ranks of this machine."""

import json
import os
import signal
import unittest
from pathlib import Path
from typing import Any

from end_to_end import PROGRAM, ROOT, schema_errors
from searches import SAVING, SEARCHES, LongRun, lasting

MPI_PROGRAM = Path(PROGRAM).with_name("lockcheck-mpi")

# Shared memory and the loopback interface are all that these ranks need.
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
MPIRUN += ["--mca", "oob_tcp_if_include", "lo", "--mca", "pml", "ob1", "--mca", "btl", "self,vader"]
MPIRUN += ["--mca", "mpi_yield_when_idle", "1", "--mca", "odls_base_sigkill_timeout", "0"]

# Open MPI does not free all that it takes.
MPIRUN = ["env", "ASAN_OPTIONS=detect_leaks=0", *MPIRUN]


def on(ranks: int) -> list[str]:
    return [*MPIRUN, "-n", str(ranks), str(MPI_PROGRAM), "run", "--jobs=1"]


@unittest.skipUnless(MPI_PROGRAM.exists(), "it was built without MPI")
class Ranks(LongRun):
    def results(self, ranks: int, *words: str | Path, code: int = 0) -> Any:
        process = self.start(*on(ranks), *words, "--format=json")
        output, errors = process.communicate()
        self.assertEqual(process.returncode, code, errors)
        document = json.loads(output)
        self.assertEqual(schema_errors(document, "result"), [])
        return document["results"]

    def test_one_two_and_four_ranks_agree(self) -> None:
        scenarios = [
            *map(self.search, SEARCHES),
            f"{ROOT}/scenarios/wal/atomic-variable.json",
        ]
        alone = [lasting(each) for each in self.json(*scenarios, "--engine=states")["results"]]
        for ranks in (1, 2, 4):
            results = self.results(ranks, *scenarios)
            self.assertEqual([lasting(each) for each in results], alone)
        for result in results:
            held = [rank["states"] for rank in result["ranks"]]
            self.assertEqual((len(held), sum(held)), (4, result["stats"]["states"]))
            self.assertLessEqual(max(held), 0.35 * sum(held))

    def test_ranks_turn_to_renumbering_together(self) -> None:
        words = (self.search("verified"), "--set=backends=4", "--set=buffers=3", "--set=pages=6")
        self.assertEqual(lasting(self.results(2, *words)[0]), lasting(self.result(*words)))

    def test_ranks_agree_on_a_harness_in_c(self) -> None:
        if not Path(PROGRAM).with_name("lib").joinpath("liblockcheck_c.so").exists():
            self.skipTest("it was built without LLVM")
        self.lockcheck("new", "own", "--c")
        alone = self.json("own", "--jobs=1", "--engine=states")["results"]
        self.assertEqual(list(map(lasting, self.results(2, "own"))), list(map(lasting, alone)))

    def test_the_exit_code_and_the_files_are_those_of_one_process(self) -> None:
        scenario = self.search("livelock")
        self.results(2, scenario, "--expect=verified", "--trace-dir=traces", code=1)
        self.assertEqual(self.files("traces"), ["livelock.json"])
        (cut,) = self.results(2, self.search("verified"), "--max-ram=1M", code=3)
        self.assertEqual(cut["verdict"], "incomplete")

    def test_a_dead_rank_fails_the_run_and_other_ranks_resume_it(self) -> None:
        scenario = self.search("verified")
        large = (scenario, "--set=buffers=3", "--set=pages=5")
        process = self.start(*on(3), *large, *SAVING)
        self.wait_for_more_than(20000, process)
        ranks = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        os.kill(int(ranks[-1]), signal.SIGKILL)
        output, errors = process.communicate()
        self.assertNotEqual(process.returncode, 0)
        self.assertNotIn("verified", output)
        self.assertIn("signal 9", output + errors)

        (resumed,) = self.results(2, *large, "--checkpoint", "saved")
        self.assertGreater(resumed["stats"]["resumed"], 0)
        self.assertEqual(lasting(resumed), lasting(self.result(*large)))

    def test_a_refused_checkpoint_ends_every_rank(self) -> None:
        self.write("saved", "something else")
        process = self.start(*on(2), self.search("verified"), *SAVING)
        errors = process.communicate()[1]
        self.assertEqual(process.returncode, 2)
        self.assertEqual(errors.count("not a lockcheck checkpoint"), 1)

    def test_ranks_whose_models_differ_give_no_verdict(self) -> None:
        for folder in ("fresh", "stale"):
            self.lockcheck("new", folder)
        for source in (self.folder / "stale").glob("*.cpp"):
            source.write_text(source.read_text() + "// edited\n")
        rank = ["-n", "1", str(MPI_PROGRAM), "run"]
        process = self.start(*MPIRUN, *rank, "fresh", ":", *rank, "stale")
        output, errors = process.communicate()
        self.assertEqual(process.returncode, 2)
        self.assertIn("do not all have the same", errors)
        self.assertNotIn("verified", output)
