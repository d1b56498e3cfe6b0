"""Runs one checker on one program, as a whole process, and reads its figures."""

import json
import re
import statistics
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEERS = ROOT / "bench" / "peers"
TIMED_OUT = 124
INCOMPLETE = 3

Params = Mapping[str, int | str]


class Disagreement(Exception):
    """Every program here is correct, so a time for any other answer would mean nothing."""


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    output: str
    count: int = 0  # states or executions
    search_seconds: float = 0

    def counted(self, count: int, search_seconds: float = 0) -> "Run":
        return Run(self.seconds, self.peak_bytes, "", count, search_seconds or self.seconds)


def number_after(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    if found is None:
        raise Disagreement(f"no match for {pattern!r} in:\n{text[-2000:]}")
    return found.group(1)


@dataclass(frozen=True)
class Checkers:
    """Each method gives None if the checker had no verdict within `limit` seconds."""

    work: Path
    limit: float
    genmc_path: Path | None = None
    program: Path = ROOT / "build" / "lockcheck"

    def once(self, command: Sequence[str]) -> Run | None:
        peak = self.work / "peak"
        wrapped = ["time", "-q", "-f", "%M", "-o", str(peak), "timeout", str(self.limit), *command]
        start = time.perf_counter()
        ended = subprocess.run(wrapped, cwd=self.work, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
        gave_up = ended.returncode == INCOMPLETE and '"incomplete"' in ended.stdout
        if ended.returncode == TIMED_OUT or gave_up:
            return None
        if ended.returncode != 0:
            raise Disagreement(f"{' '.join(command)} failed:\n{ended.stdout[-2000:]}{ended.stderr}")
        return Run(seconds, int(peak.read_text()) * 1024, ended.stdout)

    def measure(self, command: Sequence[str]) -> Run | None:
        """The median of up to 25 runs, as many as start within two seconds."""
        first = self.once(command)
        if first is None or first.seconds >= 2:
            return first
        # These go without `time` and `timeout`, which would add milliseconds.
        taken: list[float] = []
        while len(taken) < 25 and sum(taken) < 2:
            start = time.perf_counter()
            subprocess.run(command, cwd=self.work, capture_output=True, check=True)
            taken.append(time.perf_counter() - start)
        return Run(statistics.median_high(taken), first.peak_bytes, first.output)

    def lockcheck(
        self, model: str, params: Params, memory_model: str, *flags: str, jobs: int = 1
    ) -> Run | None:
        scenario = self.work / "scenario.json"
        scenario.write_text(
            json.dumps({"model": model, "params": dict(params), "memory_model": memory_model})
        )
        program = ROOT / "build" / "lockcheck_classics" if "classic/" in model else self.program
        run = self.measure([str(program), str(scenario), "--format=json", f"--jobs={jobs}", *flags])
        if run is None:
            return None
        result = json.loads(run.output)["results"][0]
        stats = result["stats"]
        unit = "states" if result["engine"] == "states" else "executions"
        return run.counted(stats[unit], stats["seconds"])

    def build(self, command: Sequence[str]) -> None:
        subprocess.run(command, cwd=self.work, check=True, stdout=subprocess.DEVNULL)

    def spin(self, protocol: str, params: Params, *cflags: str, table_bits: int = 23) -> Run | None:
        """The verifier's search alone. Its stack and table are sized to fit, and no larger."""
        defines = [f"-D{name.upper()}={value}" for name, value in params.items()]
        self.build(
            ["spin", f"-DPROTOCOL={macro(protocol)}", *defines, "-a", str(PEERS / "eviction.pml")]
        )
        self.build(
            [
                "gcc",
                "-w",
                "-O2",
                "-DSAFETY",
                "-DNOFAIR",
                "-DMEMLIM=16000",
                *cflags,
                "-o",
                "pan",
                "pan.c",
            ]
        )
        run = self.measure(["./pan", "-E", "-n", "-m10000", f"-w{table_bits}"])
        if run is None:
            return None
        if "errors: 0" not in run.output or re.search("not completed|depth too small", run.output):
            raise Disagreement(f"SPIN did not verify {protocol}:\n{run.output}")
        return run.counted(int(float(number_after(r"(\S+) states, stored", run.output))))

    def relacy(self, program: str, threads: int) -> Run | None:
        self.build(
            ["g++", "-w", "-O2", "-fno-sized-deallocation", "-U_FORTIFY_SOURCE", "-o", "relacy"]
            + [f"-D{macro(program)}", f"-DTHREADS={threads}", str(PEERS / "classics-relacy.cc")]
        )
        run = self.measure(["./relacy"])
        return run and run.counted(int(number_after(r"iterations: (\d+)", run.output)))

    def genmc(self, file: str, defines: Params, *flags: str) -> Run | None:
        run = self.measure(
            [str(self.genmc_path), "-rc11", "-disable-estimation", *flags, "--"]
            + [f"-D{macro(name)}={value}" for name, value in defines.items()]
            + [str(PEERS / file)]
        )
        if run is None:
            return None
        return run.counted(int(number_after(r"complete executions explored: (\d+)", run.output)))


def macro(name: str) -> str:
    return name.upper().replace("-", "_")
