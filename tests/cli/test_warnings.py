"""No option is ignored in silence."""

from end_to_end import ROOT, EndToEnd

TRACE = ROOT / "traces/primitives/atomics-torn.json"


class Warnings(EndToEnd):
    def setUp(self) -> None:
        super().setUp()
        self.scenario()
        self.write("trace.json", TRACE.read_text())

    def test_an_option_that_has_no_effect_gets_one_warning(self) -> None:
        for words, warning in (
            ("s.json --jobs 1 --jobs 2", '--jobs is given 2 times; only the last, "2", is used'),
            ("s.json --expect late --expect verified", "--expect is given 2 times"),
            ("s.json s.json --set threads=1 --set threads=2", "--set threads=1 is ignored"),
            ("s.json --seed 3", "--seed is ignored: it is for --engine random"),
            ("s.json --growth --engine graphs", "--growth is ignored"),
            ("s.json --verbose --format json", "--verbose is ignored"),
            ("show trace.json --every-step --format html", "--every-step is ignored"),
            ("sweep s.json --vary threads=1..2 --set threads=3", "--vary takes its place"),
            ("sweep s.json --least threads --set threads=3", "--least takes its place"),
            ("--version s.json", "what follows --version is ignored"),
        ):
            with self.subTest(words):
                (line,) = self.lockcheck(*words.split()).stderr.splitlines()
                self.assertTrue(line.startswith("lockcheck: warning: "), line)
                self.assertIn(warning, line)

    def test_an_option_that_has_an_effect_gets_none(self) -> None:
        for words in (
            "s.json --set threads=1 --set atomic=true --memory-model sc --memory-model tso",
            "s.json --growth --verbose",
            "s.json --engine random --seed 3 --set atomic=false --expect lost-update",
            "show trace.json --every-step",
            "sweep s.json --vary threads=1..2 --least threads --set mood=easy",
        ):
            with self.subTest(words):
                self.assertEqual(self.lockcheck(*words.split()).stderr, "")

    def test_the_last_value_is_used(self) -> None:
        result = self.result("--engine", "states", "--engine", "graphs", "s.json")
        self.assertEqual(result["engine"], "graphs")
