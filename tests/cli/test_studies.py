"""sweep, barriers and litmus."""

import csv
import io
from typing import Any

from end_to_end import CUT, ROOT, EndToEnd


class Sweep(EndToEnd):
    def least(self, *flags: str, code: int = 0) -> list[Any]:
        name = self.scenario(model="fixture/notch")
        rows = self.json("sweep", name, "--least", "size", *flags, code=code)["rows"]
        return [(row["least"], row["verdict"]) for row in rows]

    def test_a_grid_of_verdicts(self) -> None:
        name = self.scenario(expect="late")
        words = ("sweep", name, "--vary", "threads=1..2", "--vary", "atomic")
        rows = self.json(*words)["rows"]
        self.assertEqual(
            [(row["params"]["threads"], row["params"]["atomic"], row["verdict"]) for row in rows],
            [
                (1, False, "verified"),
                (1, True, "verified"),
                (2, False, "violation"),
                (2, True, "verified"),
            ],
        )
        self.assertRegex(self.lockcheck(*words).stdout, "\n2 +false +sc +violation +lost-update")
        table = list(csv.DictReader(io.StringIO(self.lockcheck(*words, "--format", "csv").stdout)))
        self.assertEqual([row["kinds"] for row in table], ["", "", "lost-update", ""])
        self.assertEqual([row["seen"] for row in table], ["0", "0", "", "1"])
        halves = [self.json(*words, "--shard", shard)["rows"] for shard in ("1/2", "2/2")]
        self.assertEqual(
            [row["params"] for row in halves[0] + halves[1]],
            [row["params"] for row in rows[0::2] + rows[1::2]],
        )

    def test_the_least_is_not_assumed_to_be_monotonic(self) -> None:
        self.assertEqual(self.least(), [(2, "verified")])
        self.assertEqual(self.least("--vary", "size=6,3..5"), [(5, "verified")])
        self.assertEqual(self.least("--vary", "size=3..4"), [(None, "violation")])

    def test_a_cut_search_leaves_the_least_unknown(self) -> None:
        self.assertEqual(
            self.least("--vary", "endless=1..3", *CUT, code=3),
            [(None, "incomplete"), (None, "incomplete"), (2, "verified")],
        )

    def test_a_cell_that_the_model_refuses_does_not_stop_the_rest(self) -> None:
        name = self.scenario(params={"mood": "picky"})
        rows = self.json("sweep", name, "--vary", "threads=4,1", code=2)["rows"]
        self.assertEqual([row["verdict"] for row in rows], ["error", "verified"])

    def test_csv_cells_stay_text(self) -> None:
        name = self.scenario(model="fixture/hostile")
        text = self.lockcheck("sweep", name, "--vary", "word", "--format", "csv").stdout
        column = [row[0] for row in csv.reader(io.StringIO(text))]
        self.assertEqual(column, ["word", "'=1+1", 'a,"b"'])

    def test_bad_axes(self) -> None:
        for flags, message in (
            ("", "--vary or --least"),
            ("--vary thread=1..2", 'did you mean "threads"?'),
            ("--vary threads=1..9", "from 1 to 4, not 9"),
            ("--vary threads=3..2", "empty"),
            ("--vary threads=", "whole number"),
            ("--vary threads=1 --vary threads=2", "twice"),
            ("--least mood", "not a number"),
        ):
            with self.subTest(flags):
                done = self.lockcheck("sweep", self.scenario(), *flags.split(), code=2)
                self.assertIn(message, done.stderr)


class Barriers(EndToEnd):
    def study(self, *flags: str) -> tuple[dict[str, Any], Any]:
        report = self.json("barriers", self.scenario(model="fixture/message"), *flags)
        return {site["functions"][0]: site for site in report["sites"]}, report["together"]

    def test_message_passing_needs_a_release_and_an_acquire(self) -> None:
        sites, together = self.study()
        self.assertEqual(list(sites), ["Publish", "Receive"])
        self.assertEqual(sites["Publish"]["written"], "exchange with full fences")
        self.assertEqual(sites["Publish"]["weakest"], ["release store"])
        self.assertEqual([site["finding"] for site in sites.values()], ["weakened", "needed"])
        shown = [trial["form"] for trial in sites["Publish"]["trials"] if "trace" in trial]
        self.assertEqual(shown, ["relaxed store"])
        (without,) = sites["Receive"]["trials"]
        self.assertEqual(without["form"], "no fence")
        self.assertEqual(without["trace"]["violation"]["kind"], "data-race")
        self.assertEqual((together["memory_model"], together["verdict"]), ("rc11", "verified"))

    def test_what_x86_can_spare_is_kept_for_the_other_processors(self) -> None:
        sites, _ = self.study("--memory-model", "tso")
        self.assertEqual([site["finding"] for site in sites.values()], ["weakened", "needed"])
        self.assertEqual(sites["Publish"]["weakest"], ["release store"])
        text = self.lockcheck("barriers", "s.json", "--memory-model", "tso").stdout
        self.assertIn("acquire fence: needed under arm, arm-llsc and power", text)

    def test_no_store_stands_for_an_exchange_whose_result_is_used(self) -> None:
        for use in ("used", "used-later"):
            sites, _ = self.study("--set", f"result={use}")
            self.assertTrue(sites["Publish"]["result_is_used"])
            self.assertEqual(sites["Publish"]["weakest"], ["release exchange"])

    def test_nor_if_it_is_used_only_for_a_value_that_the_store_makes_possible(self) -> None:
        name = self.scenario(model="fixture/late-value")
        (site,) = self.json("barriers", name, "--only", "Announce")["sites"]
        self.assertEqual(site["weakest"], ["relaxed exchange"])
        self.assertTrue(site["result_is_used"])

    def test_weakenings_that_hold_alone_can_fail_together(self) -> None:
        sites, together = self.study("--set", "two_fences=true")
        self.assertEqual(sites["Receive"]["weakest"], ["no fence"])
        self.assertEqual(sites["ReceiveAgain"]["weakest"], ["no fence"])
        self.assertEqual(together["kinds"], ["data-race"])
        text = self.lockcheck("barriers", "s.json", "--set", "two_fences=true").stdout
        self.assertEqual(text.splitlines()[-1], "Together, with 3 sites weakened: data-race")

    def test_a_needed_barrier_comes_with_its_trace(self) -> None:
        name = self.scenario(model="fixture/message")
        text = self.lockcheck("barriers", name, "--only", "Receive", "--trace-dir", "out").stdout
        self.assertIn("acquire fence: needed", text)
        self.assertIn("=== With no fence at ", text)
        (trace,) = self.files("out")
        self.assertIn("data-race", self.lockcheck("show", f"out/{trace}").stdout)
        refused = self.lockcheck("barriers", name, "--only", "Recieve", code=2)
        self.assertIn('did you mean "Receive"?', refused.stderr)

    def test_the_scenario_must_verify_first(self) -> None:
        racy = self.scenario(params={"atomic": False}, expect="lost-update")
        self.assertEqual(self.json("barriers", racy, code=1)["sites"], [])
        endless = self.scenario(model="fixture/notch", params={"size": 1, "endless": 1})
        self.assertEqual(self.json("barriers", endless, *CUT, code=3)["sites"], [])


STORE_BUFFERING = """C SB
{}
P0(atomic_int* x, atomic_int* y) {
  atomic_store_explicit(x, 1, memory_order_relaxed);
  int r0 = atomic_load_explicit(y, memory_order_relaxed);
}
P1(atomic_int* x, atomic_int* y) {
  atomic_store_explicit(y, 1, memory_order_relaxed);
  int r0 = atomic_load_explicit(x, memory_order_relaxed);
}
exists (0:r0=0 /\\ 1:r0=0)
"""


class Litmus(EndToEnd):
    def test_the_default_memory_model_is_rc11(self) -> None:
        name = self.write("SB.litmus", STORE_BUFFERING)
        self.assertIn("Observation SB Sometimes", self.lockcheck("litmus", name).stdout)
        strong = self.lockcheck("litmus", name, "--memory-model", "sc").stdout
        self.assertIn("States 3\n", strong)
        self.assertIn("Observation SB Never", strong)

    def test_a_file_from_windows_is_read_and_a_bad_one_stops_nothing(self) -> None:
        self.write("all/a.litmus", STORE_BUFFERING.replace("atomic_load_explicit(y", "peek(y"))
        self.write("all/b.litmus", STORE_BUFFERING.replace("\n", "\r\n").encode("utf-16"))
        done = self.lockcheck("litmus", "all", code=2)
        self.assertRegex(done.stderr, "^all/a.litmus:5: .*peek")
        self.assertIn("States 4\n", done.stdout)

    def test_files_are_read_as_herd7_reads_them(self) -> None:
        for file, name, state in (
            ("bare-read", "bare-read", "[x]=1;"),
            ("halve", "halve", "[x]=2;"),
            ("header-note", "name", "[x]=1;"),
            ("leading-zero", "leading-zero", "[x]=10;"),
        ):
            with self.subTest(file):
                text = self.lockcheck("litmus", ROOT / f"tests/litmus/reading/{file}.litmus").stdout
                self.assertIn(f"States 1\n{state}\n", text)
                self.assertIn(f"Observation {name} Always", text)
