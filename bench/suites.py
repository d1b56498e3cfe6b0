"""Times lockcheck beside SPIN, Relacy and GenMC on the same work. Run it through bench/run."""

import argparse
import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from checkers import ROOT, Checkers, Disagreement, Params, Run
from frontier import FRONTIER, LARGEST
from tables import figures, heading, plot, rate_ratio, row, seconds, speed_up, times

PROTOCOLS = ["two-lock", "release-then-acquire", "placeholder"]
CLASSICS = ["ticket-lock", "ttas-lock", "mcs-lock", "seqlock", "treiber-stack", "increments"]
EVICTION: Params = {"backends": 3, "buffers": 3, "pages": 6}
WAL = "wal/inserting-at"
FIGURES = ["Time", "States", "Peak memory"]
CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Bench:
    run: Checkers
    patient: Checkers  # for searches that are known to end
    plot_file: Path | None
    baseline: Path | None  # another build of lockcheck

    def cells(self, run: Run | None) -> list[str]:
        return figures(run, self.run.limit)

    def long_cells(self, run: Run | None) -> list[str]:
        return figures(run, self.patient.limit)

    def eviction(self) -> None:
        heading("Eviction: 3 backends, 3 buffers, 6 pages", "Protocol", "Checker", *FIGURES)
        ratios = []
        for protocol in PROTOCOLS:
            spin = self.patient.spin(protocol, EVICTION)
            ours = self.patient.lockcheck(f"eviction/{protocol}", EVICTION, "sc")
            row(protocol, "SPIN", *self.long_cells(spin))
            row(protocol, "lockcheck", *self.long_cells(ours))
            memory = times(spin.peak_bytes / ours.peak_bytes) if spin and ours else "-"
            ratios.append([protocol, speed_up(ours, spin), memory])
        heading("SPIN's figures, divided by lockcheck's", "Protocol", "Time", "Peak memory")
        for cells in ratios:
            row(*cells)

    def storage(self) -> None:
        heading(
            "Stored states, with no reduction: release-then-acquire",
            *["Checker", *FIGURES, "States a second", "Bytes for each state"],
        )
        model = "eviction/release-then-acquire"
        runs = {
            "SPIN": self.patient.spin("release-then-acquire", EVICTION),
            "lockcheck `--no-reduce`": self.patient.lockcheck(model, EVICTION, "sc", "--no-reduce"),
        }
        for name, run in runs.items():
            rates = (
                [f"{run.count / run.seconds:,.0f}", f"{run.peak_bytes / run.count:.1f}"]
                if run
                else ["-", "-"]
            )
            row(name, *self.long_cells(run), *rates)

    def wal(self) -> None:
        heading(
            "WAL insertion under rc11, with the fast path",
            *["Inserters", "Flushers", "Checker", "Time", "States or executions", "Peak memory"],
        )
        ratios = []
        flags = ["-check-liveness", "-disable-spin-assume"]
        for inserters, flushers in [(1, 1), (2, 0), (2, 1)]:
            sizes = {"inserters": inserters, "flushers": flushers}
            params: Params = {**sizes, "fast_path": True}
            given = self.run.genmc_path is not None
            genmc = (
                self.run.genmc("inserting-at.c", {**sizes, "fast_path": 1}, *flags)
                if given
                else None
            )
            states = self.patient.lockcheck(WAL, params, "rc11", "--engine=states")
            graphs = self.run.lockcheck(WAL, params, "rc11", "--engine=graphs")
            size = [str(inserters), str(flushers)]
            if given:
                row(*size, "GenMC", *self.cells(genmc))
                ratios.append([*size, speed_up(states, genmc), rate_ratio(graphs, genmc)])
            row(*size, "`states`", *self.long_cells(states))
            row(*size, "`graphs`", *self.cells(graphs))
        if ratios:
            heading(
                "WAL insertion, compared with GenMC",
                *["Inserters", "Flushers", "GenMC's time, divided by that of `states`"],
                "Executions a second of `graphs`, divided by GenMC's",
            )
        for cells in ratios:
            row(*cells)

    def classics(self) -> None:
        checkers: dict[str, Callable[[str, int], Run | None]] = {
            "states": lambda name, n: self.run.lockcheck(
                f"classic/{name}", {"threads": n}, "rc11", "--engine=states"
            ),
            "graphs": lambda name, n: self.run.lockcheck(
                f"classic/{name}", {"threads": n}, "rc11", "--engine=graphs"
            ),
            "Relacy": self.run.relacy,
        }
        if self.run.genmc_path is not None:
            # It refuses two of its reductions where writes are unordered, as in the TTAS lock.
            checkers["GenMC"] = lambda name, n: self.run.genmc(
                "classics-genmc.c",
                {name: 1, "threads": n},
                *["-disable-ipr", "-disable-sr"] * (name == "ttas-lock"),
            )
        columns = [
            f"{checker}: {figure}"
            for checker in checkers
            for figure in ("time", "states" if checker == "states" else "executions", "peak memory")
        ]
        heading("Standard benchmarks under rc11", "Program", "Threads", *columns)
        growth: dict[str, dict[str, dict[int, float]]] = {}
        for name in CLASSICS:
            growth[name] = {checker: {} for checker in checkers}
            beaten: set[str] = set()
            for threads in range(2, 7):
                cells = []
                for checker, start in checkers.items():
                    run = None if checker in beaten else start(name, threads)
                    cells += ["-"] * len(FIGURES) if checker in beaten else self.cells(run)
                    if run is None:
                        beaten.add(checker)
                    else:
                        growth[name][checker][threads] = run.seconds
                row(name, str(threads), *cells)
        if self.plot_file is not None:
            plot(growth, self.plot_file)

    def frontier(self) -> None:
        baseline = self.baseline and replace(self.patient, program=self.baseline)
        heading(
            "The frontier",
            *["Search", *FIGURES, f"Time with {CORES} jobs", "Speed-up"],
            *["Baseline's time", "Its states", "Its peak memory", "Gain"] * bool(baseline),
        )
        by_cores, gains = [], []
        for search in FRONTIER:
            question = search.model, search.params, search.memory_model
            one, many = (self.patient.lockcheck(*question, jobs=jobs) for jobs in (1, CORES))
            cells = [*self.long_cells(one), self.long_cells(many)[0], speed_up(many, one)]
            if one and many:
                by_cores.append(one.seconds / many.seconds)
            if baseline:
                old = baseline.lockcheck(*question)
                cells += [*self.long_cells(old), speed_up(one, old)]
                if one and old:
                    gains.append(old.seconds / one.seconds)
            row(search.name, *cells)
        for title, ratios in (("speed-ups", by_cores), ("gains", gains)):
            if ratios:
                mean = times(statistics.geometric_mean(ratios))
                print(f"\nThe geometric mean of {len(ratios)} {title} is {mean}.")

    def cores(self) -> None:
        heading(
            "More cores",
            *["Search", "Engine", "Time with 1 job", f"Time with {CORES} jobs", "Speed-up"],
        )
        searches: list[tuple[str, str, Params, str, str]] = [
            *[
                (f"{protocol}, 3 backends", f"eviction/{protocol}", EVICTION, "sc", "states")
                for protocol in PROTOCOLS
            ],
            (
                "two-lock, 4 backends",
                "eviction/two-lock",
                {**EVICTION, "backends": 4},
                "sc",
                "states",
            ),
            (
                "WAL, 2 inserters and a flusher",
                WAL,
                {"inserters": 2, "fast_path": True},
                "rc11",
                "states",
            ),
            (
                "WAL, with `all_locks=true` and `stall=false`",
                WAL,
                {"stall": False, "all_locks": True},
                "rc11",
                "graphs",
            ),
        ]
        for title, model, params, memory_model, engine in searches:
            one, many = (
                self.patient.lockcheck(model, params, memory_model, f"--engine={engine}", jobs=jobs)
                for jobs in (1, CORES)
            )
            taken = [self.long_cells(run)[0] for run in (one, many)]
            row(title, f"`{engine}`", *taken, speed_up(many, one))

    def large(self) -> None:
        heading(f"Large searches, {CORES} jobs", "Search", *FIGURES)
        sizes: dict[str, Params] = {
            "4 backends": {"backends": 4},
            "3 backends, any number of requests": {"requests": 0},
        }
        for title, size in sizes.items():
            for protocol in PROTOCOLS:
                run = self.patient.lockcheck(
                    f"eviction/{protocol}", {**EVICTION, **size}, "sc", jobs=CORES
                )
                row(f"{protocol}, {title}", *self.long_cells(run))
        for search in LARGEST:
            question = search.model, search.params, search.memory_model
            row(search.name, *self.long_cells(self.patient.lockcheck(*question, jobs=CORES)))

    def start(self) -> None:
        heading("Fixed cost", "`--version`", "A small scenario", "Its search")
        version = self.run.measure([str(ROOT / "build" / "lockcheck"), "--version"])
        small = self.run.lockcheck(WAL, {}, "sc")
        if version and small:
            row(seconds(version.seconds), seconds(small.seconds), seconds(small.search_seconds))


SUITES = {
    suite.__name__: suite
    for suite in (
        Bench.eviction,
        Bench.storage,
        Bench.wal,
        Bench.classics,
        Bench.frontier,
        Bench.cores,
        Bench.large,
        Bench.start,
    )
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)} (default: all)"
    )
    parser.add_argument("--genmc", type=Path, metavar="FILE", help="GenMC's binary")
    parser.add_argument(
        "--baseline", type=Path, metavar="FILE", help="another lockcheck, to run on the frontier"
    )
    parser.add_argument(
        "--limit",
        type=float,
        default=10,
        metavar="SECONDS",
        help="for a search that may not end (default: 10)",
    )
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw growth with threads, as SVG"
    )
    arguments = parser.parse_args()
    for name in arguments.suites:
        if name not in SUITES:
            parser.error(f"there is no suite {name!r}; choose from {', '.join(SUITES)}")
    for program in (arguments.genmc, arguments.baseline):
        if program is not None and not os.access(program, os.X_OK):
            parser.error(f"{program} is not a program")

    with tempfile.TemporaryDirectory() as work:
        run = Checkers(Path(work), arguments.limit, arguments.genmc and arguments.genmc.resolve())
        patient = replace(run, limit=max(1800, run.limit))
        baseline = arguments.baseline and arguments.baseline.resolve()
        bench = Bench(run, patient, arguments.plot, baseline)
        try:
            for name in arguments.suites or SUITES:
                SUITES[name](bench)
        except Disagreement as error:
            print(f"bench/run: {error}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
