"""What users made with 5a6890b still works. README.md says what each stored file is."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from end_to_end import PROGRAM
from with_cache import WithCache

STORED = Path(__file__).parent / "5a6890b"
# Equal counts show that a model behaves the same, so they are made as that release made them.
AS_RELEASED = ("--jobs=1", "--no-reduction=node-sets", "--no-reduction=covering")


def outcome(result: Any) -> tuple[str, int]:
    return result["verdict"], result["stats"]["states"]


class Model(WithCache):
    def test_it_gives_the_same_results(self) -> None:
        results = self.json(STORED / "model", *AS_RELEASED)["results"]
        self.assertEqual(list(map(outcome, results)), [("verified", 3104), ("violation", 794)])
        results = self.json(STORED / "model")["results"]
        self.assertEqual([each["verdict"] for each in results], ["verified", "violation"])

    def test_one_released_file_beside_it_still_replaces_the_shipped_one(self) -> None:
        shutil.copytree(STORED / "model", self.folder / "model")
        name = "primitives/condition_variable.cpp"
        self.write(f"model/{name}", (STORED / "copy" / name).read_text())
        result = self.result("model/broadcast.json", *AS_RELEASED)
        self.assertEqual(outcome(result), ("verified", 3104))
        self.edit(f"model/{name}", "if (popped.have_sentinel) return", "if (false) return")
        self.assertIn("lost-wakeup", self.lockcheck("model/broadcast.json", code=1).stdout)


class Copy(WithCache):
    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(STORED / "copy", self.folder / "copy")

    def test_it_gives_the_same_results(self) -> None:
        names = ("18", "19", "19-recheck")
        scenarios = (f"copy/scenarios/cleanup-lock-{name}.json" for name in names)
        results = self.json(*scenarios, "--memory-model=sc", *AS_RELEASED)["results"]
        expected = [("verified", 407), ("violation", 33), ("verified", 998)]
        self.assertEqual(list(map(outcome, results)), expected)

    def test_an_edit_to_a_file_that_has_since_been_split_takes_effect(self) -> None:
        self.edit("copy/buffers/buffer_header.cpp", "unpin, BM_PIN_COUNT_WAITER,", "unpin, 0,")
        done = self.lockcheck("copy/scenarios/cleanup-lock-18.json", "--memory-model=sc", code=1)
        self.assertIn("lost-wakeup", done.stdout)


class Checkpoints(WithCache):
    def resumed(self, checkpoint: str, scenario: str) -> tuple[str, int, int]:
        shutil.copy(STORED / "checkpoints" / checkpoint, self.folder / "saved")
        result = self.result(STORED / scenario, "--checkpoint", "saved")
        return *outcome(result), result["stats"]["resumed"]

    def test_one_of_a_shipped_model_resumes(self) -> None:
        resumed = self.resumed("placeholder.checkpoint", "checkpoints/placeholder.json")
        self.assertEqual(resumed, ("verified", 7829, 3683))

    def test_one_of_the_copy_resumes(self) -> None:
        resumed = self.resumed("copy.checkpoint", "copy/scenarios/cleanup-lock-18-promised.json")
        self.assertEqual(resumed, ("verified", 9394, 4092))


class Traces(WithCache):
    def test_each_replays(self) -> None:
        done = self.lockcheck("replay", STORED / "traces", "--load", STORED / "model/model.cpp")
        self.assertEqual(sum(line.startswith("ok") for line in done.stdout.splitlines()), 3)


class DoctestProject(WithCache):
    def succeeds(self, *words: str | Path) -> str:
        done = subprocess.run(words, cwd=self.folder, text=True, capture_output=True)
        self.assertEqual(done.returncode, 0, done.stdout[-3000:] + done.stderr)
        return done.stdout

    def test_it_builds_against_an_installation_and_passes(self) -> None:
        prefix = self.folder / "prefix"
        self.succeeds("cmake", "--install", Path(PROGRAM).parent, "--prefix", prefix)
        self.succeeds("cmake", "-S", STORED / "doctest", "-B.", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.succeeds("cmake", "--build", ".")
        self.assertIn("0 tests failed out of 2", self.succeeds("ctest", "--no-tests=error"))
