"""Small models on which a checker can easily be wrong or useless, each with its right answer."""

import json
import subprocess
from pathlib import Path
from typing import Any

from end_to_end import PROGRAM
from with_cache import WithCache

HERE = Path(__file__).parent
SHARED = HERE.parents[2] / "shared/faults"
MEMORY_MODELS = ("sc", "tso", "rc11")


class Faults(WithCache):
    def ask(self, model: str, *flags: str, code: int = 0, **keys: Any) -> Any:
        limit = () if "--max-ram" in flags else ("--max-ram", "500M")
        return self.result(self.about(model, **keys), "--jobs", "1", *limit, *flags, code=code)

    def about(self, model: str, **keys: Any) -> str:
        return self.scenario(model=f"faults/{model}", load=str(HERE / "models.cpp"), **keys)


class Hangs(Faults):
    def test_a_worker_that_never_stops_hides_none(self) -> None:
        for model, params, kind in [
            ("opposite_orders", {"primitives": "real"}, "deadlock"),
            ("opposite_orders", {"primitives": "abstract"}, "deadlock"),
            ("leaked_lock", {}, "deadlock"),
            ("opposite_spins", {}, "livelock"),
            ("forgotten_sleeper", {}, "lost-wakeup"),
        ]:
            for memory_model in MEMORY_MODELS:
                # Exact views cannot finish a loop that writes.
                unreduced = [("--no-reduce",)] if memory_model != "rc11" else []
                sampled = [("--engine", "random")] if kind != "livelock" else []
                for flags in [(), *sampled, *unreduced]:
                    with self.subTest(model, params=params, under=memory_model, flags=flags):
                        self.ask(model, *flags, params=params, memory_model=memory_model, expect=kind)

    def test_a_thread_may_rest_beside_such_a_worker(self) -> None:
        for memory_model in MEMORY_MODELS:
            self.ask("forgotten_sleeper", params={"rests": True}, memory_model=memory_model)

    def test_a_cycle_is_a_deadlock_whatever_the_lock(self) -> None:
        for primitives in ("abstract", "real"):
            self.ask("cycle_through_a_variable", params={"primitives": primitives}, expect="deadlock")

    def test_a_cycle_of_locks_is_no_rest(self) -> None:
        self.ask("cycle_while_resting", expect="deadlock")

    def test_its_trace_replays(self) -> None:
        self.lockcheck(self.about("opposite_spins", expect="livelock"), "--trace-dir", "traces")
        self.lockcheck("replay", "traces", "--load", HERE / "models.cpp")


class Silence(Faults):
    def test_a_check_that_never_ran_is_on_the_summary_line(self) -> None:
        lines = self.lockcheck(self.about("check_never_runs")).stdout.splitlines()
        self.assertIn("end check never ran", "\n".join(lines))
        self.assertIn("never ran", lines[-1])

    def test_abstract_locks_say_that_they_ignore_barriers(self) -> None:
        scenario = self.about("release_is_a_barrier", memory_model="rc11", expect="assertion")
        self.assertRegex(self.lockcheck(scenario).stdout, r"assumes[^\n]*abstract")


class Forgetting(Faults):
    def test_hidden_state_is_refused(self) -> None:
        for model, words in [
            ("dangling_capture", "no longer exists"),
            ("dangling_heap", "no longer exists"),
            ("shared_static", "changes a static"),
            ("shared_heap", "an object that the set-up made"),
            ("shared_std_atomic", "changes a static"),
            ("static_in_a_check", "check changes a static"),
            ("result_in_a_vector", "outside this call"),
            ("count_in_the_last_turns_heap", "outside"),
            ("copied_into_a_vector", "outside this call"),
            ("returned_into_outer_heap", "outside this call"),
            ("returned_into_shared_heap", "an object that the set-up made"),
            ("printed_into_a_static", "changes a static"),
            ("counted_as_a_shared_ptr_is", "changes a static"),
            ("kept_across_a_resize", "has freed"),
        ]:
            with self.subTest(model):
                self.assertIn(words, self.lockcheck(self.about(model), code=4).stderr)

    def test_a_thread_that_asks_who_it_is_loses_its_symmetry(self) -> None:
        for engine in ("states", "graphs", "random"):
            result = self.ask("asks_who_it_is", "--engine", engine, expect="assertion")
            self.assertIn("symmetry was given up", json.dumps(result["warnings"]))

    def test_a_model_that_keeps_the_rules_may_use_the_heap(self) -> None:
        self.assertEqual(self.ask("uses_the_heap_well")["assumes"], [])

    def test_a_static_that_is_filled_late_is_an_assumption_of_each_scenario(self) -> None:
        for model in ("late_static", "static_of_the_set_up"):
            for result in self.json(self.about(model), "--memory-model", "sc,tso")["results"]:
                self.assertIn("first use", " ".join(result["assumes"]))

    def test_a_call_that_may_differ_between_runs_is_an_assumption(self) -> None:
        self.write(
            "dice.cpp",
            """#include <cstdlib>
            #include "lockcheck/model.h"
            const lockcheck::Registration model([]() -> lockcheck::ModelDefinition {
              return {.name = "dice", .setup = [](lockcheck::Setup& setup) {
                setup.thread("a", [] { lockcheck::require(std::rand() != 7, "assertion", "rare"); });
              }};
            });""",
        )
        (assumption,) = self.result(self.scenario(model="dice", load="dice.cpp"))["assumes"]
        self.assertRegex(assumption, "every run: rand$")


class Neighbours(Faults):
    def test_sc_settles_a_program_of_seq_cst_accesses(self) -> None:
        self.assertEqual(self.ask("peterson", memory_model="rc11")["verdict"], "verified")

    def test_a_violation_under_sc_is_one_under_tso(self) -> None:
        self.ask("stores_for_ever", memory_model="tso", expect="livelock")


class Limits(Faults):
    def test_a_loop_of_the_language_is_named(self) -> None:
        reason = self.ask("plain_while", "--max-time", "1", code=3)["reason"]
        self.assertRegex(reason, r"models\.cpp:\d+.*loop\(\)")

    def test_a_growing_value_is_named(self) -> None:
        reason = self.ask("counts_for_ever", "--max-time", "1", code=3)["reason"]
        self.assertRegex(reason, r"counter at models\.cpp:\d+")

    def test_each_phase_stops(self) -> None:
        """Either would take many minutes if it went on."""
        for model, expect, engine in [
            ("counting_spin", "livelock", "states"),
            ("deep_failure", "assertion", "random"),
        ]:
            words = [PROGRAM, self.about(model, expect=expect), "--engine", engine]
            done = subprocess.run([*words, "--max-time", "1"], cwd=self.folder, capture_output=True, timeout=120)
            self.assertIn(done.returncode, (0, 3), done.stderr)

    def test_unused_atomics_cost_little(self) -> None:
        self.ask("many_unused_atomics", "--max-ram", "100M", memory_model="rc11")


class Random(Faults):
    def test_it_finds_a_race_under_each_memory_model(self) -> None:
        for memory_model in MEMORY_MODELS:
            self.ask("two_writes", "--engine", "random", memory_model=memory_model, expect="data-race")


class Processors(Faults):
    def test_a_store_passes_a_load_and_the_check_between_them(self) -> None:
        scenario = self.about(
            "hands_back_a_slot",
            memory_model=["rc11", "hardware"],
            expect={"hardware": "assertion", "x86": "verified"},
        )
        reductions = [("--no-reduction", each) for each in ["weakest-reading", "late-helpers"]]
        for flags in [(), *reductions, ("--no-reduce",)]:
            results = self.json(scenario, *flags)["results"]
            failed = [each["memory_model"] for each in results if each["verdict"] == "violation"]
            self.assertEqual(failed, ["arm", "arm-llsc", "power"])
        self.assertIn("EARLY", self.lockcheck(scenario, "--memory-model", "arm", "--expect", "verified", code=1).stdout)
        self.lockcheck(scenario, "--trace-dir", "traces")
        self.lockcheck("replay", "traces", "--load", HERE / "models.cpp")

    def test_so_it_does_if_that_check_is_known_to_fail(self) -> None:
        self.ask("checks_between_a_load_and_a_store", memory_model="power", expect="too-new")

    def test_a_store_by_way_of_a_write_that_is_read_back_is_never_verified(self) -> None:
        result = self.ask("reads_its_write_back", memory_model="arm", code=3)
        self.assertIn("reads back", result["reason"])

    def test_a_load_does_not_know_of_a_later_acquire_that_went_early(self) -> None:
        self.ask("reads_between_early_stores", memory_model="arm", expect="assertion")

    def test_a_read_barrier_holds_the_store_back(self) -> None:
        self.lockcheck(self.about("hands_back_a_slot", params={"barrier": True}, memory_model="hardware"))

    def test_barriers_asks_the_processors_whatever_it_is_asked(self) -> None:
        scenario = self.about("hands_back_a_slot", params={"barrier": True}, memory_model="rc11")
        text = self.lockcheck("barriers", scenario).stdout
        self.assertIn("acquire fence: needed under arm, arm-llsc and power", text)

    def test_barriers_leaves_out_the_shipped_primitives(self) -> None:
        scenario = self.about("release_is_a_barrier", params={"primitives": "real"}, memory_model="rc11")
        report = self.json("barriers", scenario)
        self.assertEqual([each["file"] for each in report["sites"] if each["file"].startswith("models/")], [])

    def test_a_violation_in_c11_says_where_it_can_happen(self) -> None:
        for name, value, processors in [
            ("fast_path", "true", ["arm-llsc", "power"]),
            ("read_reserved", "read-barrier", []),
        ]:
            params = {"barriers": "compiled", name: value}
            scenario = self.scenario(model="wal/inserting-at", params=params, memory_model="rc11")
            self.assertEqual(self.result(scenario, code=1)["violation"]["happens_on"], processors)


class Corpus(WithCache):
    def test_each_row_about_a_verdict_or_a_processor(self) -> None:
        if not SHARED.is_dir():
            self.skipTest("there is no ../shared/faults")
        for row in map(json.loads, (SHARED / "cases.jsonl").read_text().splitlines()):
            if row["about"] not in ("verdict", "hardware"):
                continue
            with self.subTest(" ".join(row["args"])):
                words = [PROGRAM, *row["args"], "--jobs", "1"]
                done = subprocess.run(words, cwd=SHARED, text=True, capture_output=True, timeout=300)
                self.assertIn(done.returncode, row["exit"], done.stderr)
                self.assertRegex(done.stdout + done.stderr, row.get("says", "."))
