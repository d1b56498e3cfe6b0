"""The scenarios and traces that we ship: they hold, and together they leave nothing untested."""

import json
import re
import tempfile
import unittest
from pathlib import Path
from typing import Any

from end_to_end import ROOT, run, schema_errors

BUILT_IN = {"assertion", "data-race", "deadlock", "livelock", "lost-wakeup"}


def documents(folder: str) -> dict[str, Any]:
    paths = sorted((ROOT / folder).rglob("*.json"))
    return {str(path.relative_to(ROOT)): json.loads(path.read_text()) for path in paths}


def family(model: str) -> str:
    return model.split("/")[0]


def expectations(scenario: dict[str, Any]) -> set[str]:
    expect = scenario.get("expect", "verified")
    return {expect} if isinstance(expect, str) else {"verified", *expect.values()}


class Scenarios(unittest.TestCase):
    maxDiff = None

    def test_each_gives_its_verdict_and_has_its_trace(self) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            output = Path(scratch, "result.json")
            done = run("scenarios/", "--format", "json", "--output", output, "--trace-dir", scratch)
            self.assertEqual(done.returncode, 0, done.stderr)
            report = json.loads(output.read_text())
        self.assertEqual(schema_errors(report, "result"), [])
        checked = {each["scenario"] for each in report["results"]}
        self.assertEqual(checked, set(documents("scenarios")))

        stored = documents("traces")
        for result in report["results"]:
            if result["expect"] == "verified":
                continue
            name = f"traces/{Path(result['trace_file']).relative_to(scratch)}"
            with self.subTest(name, fix="build/lockcheck scenarios --trace-dir traces"):
                self.assertTrue(name in stored, "it is missing")
                self.assertEqual(stored[name]["violation"]["kind"], result["expect"])
                was, now = stored[name]["scenario"], result["trace"]["scenario"]
                # A model may have gained a parameter since.
                self.assertLessEqual(was["params"].items(), now["params"].items())
                self.assertEqual(was["memory_model"], now["memory_model"])

    def test_the_long_ones_can_be_read(self) -> None:
        report = json.loads(run("scenarios-long", "--max-time", "0", "--format", "json").stdout)
        self.assertEqual(report["errors"], [])

    def test_each_fits_the_schema_and_asks_something(self) -> None:
        for name, scenario in (documents("scenarios") | documents("scenarios-long")).items():
            with self.subTest(name):
                self.assertEqual(schema_errors(scenario, "scenario"), [])
                self.assertTrue(scenario.get("description"), "it needs a description")
                if "verified" in expectations(scenario):
                    self.assertTrue(scenario.get("must_reach"), "it needs must_reach")

    def test_every_model_has_a_scenario_and_every_property_one_that_trips_it(self) -> None:
        models = json.loads(run("models", "--format", "json").stdout)["models"]
        scenarios = documents("scenarios").values()
        self.assertEqual({each["name"] for each in models}, {each["model"] for each in scenarios})
        # The models of a family share their properties.
        tripped = {(family(each["model"]), kind) for each in scenarios for kind in expectations(each)}
        declared = {
            (family(model["name"]), term["name"])
            for model in models
            for term in model["properties"]
            if term["name"] not in BUILT_IN
        }
        self.assertEqual(declared - tripped, set())


class Traces(unittest.TestCase):
    def test_each_replays(self) -> None:
        done = run("replay", "traces")
        failures = [line for line in done.stdout.splitlines() if not line.startswith("ok")]
        self.assertEqual(done.returncode, 0, "\n".join(failures) + done.stderr)

    def test_each_fits_the_schema(self) -> None:
        for name, trace in documents("traces").items():
            with self.subTest(name):
                self.assertEqual(schema_errors(trace, "trace"), [])


class Pages(unittest.TestCase):
    def test_each_scenario_and_file_that_a_page_names_exists(self) -> None:
        pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("models/*/*.md")]
        for page in pages:
            text = page.read_text()
            scenarios = re.findall(r"(?<![\w/])(?:scenarios|traces)[\w-]*/[\w-]+/\S+\.json", text)
            links = re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", text)
            named = [ROOT / name for name in scenarios] + [page.parent / link for link in links]
            with self.subTest(str(page.relative_to(ROOT))):
                self.assertEqual([path for path in named if not path.exists()], [])
