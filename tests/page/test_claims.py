"""Every claim of the text and of the page's panels, on the stored traces and on random programs."""

import json
import os
import re
import subprocess
from collections import Counter
from typing import Any

from browsers import InBrowser
from claims import Claims, function_of, squeezed
from end_to_end import ROOT, schema_errors

TRUTH = os.environ.get("LOCKCHECK_TRUTH", str(ROOT / "build/tests/page_truth"))
PROGRAMS = os.environ.get("LOCKCHECK_CLAIMS_PROGRAMS", "900")

PANELS = """
const texts = (root, selector) => [...root.querySelectorAll(selector)].map((each) => each.textContent);
const panels = [];
for (let position = 0; position < viewer.timeline.end; position++) {
  viewer.goTo(position);
  panels.push({
    heading: texts(document, "#step-heading")[0],
    step: texts(document, "#step > *"),
    row: texts(document, ".row.selected > *"),
    threads: [...document.querySelectorAll("#threads tr")].map((row) =>
      [row.cells[0].textContent, row.cells[1].firstChild.textContent, texts(row, ".holds")]),
    values: [...document.querySelectorAll("#state tr")].map((row) =>
      [row.cells[0].firstChild.textContent, row.cells[1].lastChild.textContent, texts(row, "del")]),
  });
}
return [texts(document, "#summary")[0], panels];
"""


def rows_in(table: str) -> list[tuple[int | None, int, str]]:
    """Each row's number, column and words."""
    rows: list[tuple[int | None, int, str]] = []
    indent = -9
    for line in table.splitlines():
        if not (found := re.fullmatch(r" *(\d*) \| ((?: {10,16}\| )*)( *)(.*)", line)):
            continue
        column = found[2].count("|")
        if not found[1] and rows and rows[-1][1] == column and len(found[3]) == indent + 4:
            rows[-1] = (rows[-1][0], column, f"{rows[-1][2]} {found[4]}")
        else:
            rows.append((int(found[1]) if found[1] else None, column, found[4]))
            indent = len(found[3])
    return rows


class TraceClaims(Claims):
    def marks_are(self, number: int, words: str) -> str:
        """Returns the words without them."""
        stale = re.search(r"\(STALE:missesstep(\d+)\)", words)
        assert (stale and int(stale[1])) == self.missed_by(number), words
        if early := re.search(r"\(EARLY:passesstep(\d+)\)", words):
            self.passes(number, int(early[1]))
        assert ("(RACE)" in words) == (number in self.truth.get("race", [])), words
        return re.sub(r"\((STALE|EARLY|RACE)[^)]*\)", "", words)

    def rows_are(self, table: str, threads: list[str]) -> None:
        rows = rows_in(table)
        stopped = {name for name, end in self.ends.items() if end["status"] in ("failed", "blocked") or end["remarks"]}
        columns = [name for name in threads if name in stopped or any(step["thread"] == name for step in self.steps.values())]
        numbers = [number for number, _, _ in rows if number]
        assert numbers == sorted(numbers)
        for at, (number, column, text) in enumerate(rows):
            thread, words = columns[column], squeezed(text)
            if number:
                assert self.steps[number]["thread"] == thread, text
                if words not in map(squeezed, self.steps[number]["stack"]):
                    self.step_is(number, self.marks_are(number, words))
                continue
            following = next((each for each, other, _ in rows[at:] if each and other == column), None)
            places = [self.steps[following] if following else self.ends[thread]]
            true = [words for place in places for call in place["stack"] for words in (call, f"(back in {function_of(call)})")]
            end = self.ends[thread]
            true += [remark for place in [*self.steps.values(), end] if place.get("thread", thread) == thread for remark in place["remarks"]]
            true += ["(WAITS)"] if end["status"] == "blocked" else []
            true += ["".join(end["remarks"][-1:]) + "(FAILS)"] if end["status"] == "failed" else []
            true += ["(from here on, for ever:)"] if "cycle_start" in self.truth else []
            if spin := re.fullmatch(r"\(steps?(\d+)(?:-(\d+))?again,(\d+)times?\)", words):
                first, length = int(spin[1]), int(spin[2] or spin[1]) - int(spin[1]) + 1
                for each in range(first, first + length * int(spin[3])):
                    for key in ("thread", "action", "object", "read", "written"):
                        assert self.steps[each].get(key) == self.steps[each + length].get(key), text
            elif words not in map(squeezed, true):
                # A call can be open only for a remark that is in it.
                assert any(words in map(squeezed, step["stack"]) and step["remarks"] for step in self.steps.values()), text

    def holds_are(self, position: int, thread: str, shown: list[list[str]]) -> None:
        now = self.truth["threads"][position][thread]
        assert all(each in now["locks"] for each in shown), shown
        assert len(shown) == len(now["locks"]) or "object" not in now, shown

    def footer_is(self, footer: str) -> None:
        for sentence in re.findall(r"^\S.*(?:\n  .*)*", footer.split("Folded from")[0].split("To rerun")[0], re.M):
            words = squeezed(sentence).removesuffix(".")
            if words.endswith("haveended"):
                for thread in re.split(", | and ", " ".join(sentence.split()).removesuffix(" have ended.")):
                    self.standing_is(thread, len(self.steps), "has ended")
                continue
            thread = max((each for each in self.ends if words.startswith(squeezed(each))), key=len)
            end = self.ends[thread]
            words, _, locks = words[len(squeezed(thread)) :].partition(",holding")
            held = [squeezed(lock) + ("(shared)" if mode == "shared" else "") for lock, mode in end["locks"]]
            pieces = [re.escape(each) for each in held] + [",", "and"]
            assert re.fullmatch(f"({'|'.join(pieces)})*", locks), sentence
            for call in end["stack"]:
                words = words.removesuffix(",in" + squeezed(call)).removesuffix(",in" + function_of(call))
            self.standing_is(thread, len(self.steps), words)

    def step_panel_is(self, number: int, lines: list[str]) -> None:
        step = self.steps[number]
        self.step_is(number, lines[0].removesuffix(f" ({step['order']})") if "object" in step else lines[0])
        true = [f"in {call}" for call in step["stack"]]
        if step.get("reads_from"):
            true += [f"{how} step {step['reads_from']}, by {self.steps[step['reads_from']]['thread']}" for how in ("Reads from", "Woken by")]
        elif "read" in step:
            true.append("Reads the initial value")
        if missed := self.missed_by(number):
            true.append(f"Stale: it misses step {missed}, where {self.steps[missed]['thread']} wrote {self.steps[missed]['written']}")
        if number in self.truth.get("race", []):
            true.append(f"Races with step {sum(self.truth['race']) - number}: nothing orders the two")
        if number >= (start := self.truth.get("cycle_start", number + 1)):
            true.append(f"In the cycle: steps {start} to {len(self.steps)} repeat for ever")
        if number == self.cause:
            true.append("Decides: until here the run could still have passed")
        elif self.cause and step.get("object") == self.steps[self.cause].get("object"):
            true.append(f"It could have passed with this before step {self.cause}")
        true += [f"A barrier is missing between steps {a} and {b}" for cure in self.truth["cures"] for a, b in cure if number in (a, b)]
        for line in lines[1:]:
            if line.endswith(buffered := ", which is still in its store buffer"):
                assert missed in self.buffered_at(number), line
                line = line.removesuffix(buffered)
            if found := re.fullmatch(r"Missed by step (\d+)", line):
                assert self.missed_by(int(found[1])) == number, line
            elif found := re.fullmatch(r"Early: it passes step (\d+)", line):
                self.passes(number, int(found[1]))
            else:
                assert line in true or re.match(rf"\S+:{step['line']}(\n|$)", line), line

    def panels_are(self, position: int, panels: Any) -> None:
        if position > 0:
            assert panels["heading"] == f"Step {position}, by {self.steps[position]['thread']}"
            self.step_panel_is(position, panels["step"])
        assert panels["row"][0] == str(position or "start")
        for thread, doing, holds in panels["threads"]:
            if doing.startswith("in "):
                assert doing[3:] in self.truth["threads"][position][thread]["stack"], doing
            elif doing:
                self.standing_is(thread, position, doing)
            self.holds_are(position, thread, [list(re.split(r" \((?=\w+$)", each[6:-1])) for each in holds])
        names = {f"state of {each['stands_for']}" if each["stands_for"] else name: name for name, each in self.truth["objects"].items()}
        for name, value, before in panels["values"]:
            assert value == self.value_at(names[name], position), name
            old = self.value_at(names[name], max(position - 1, 0))
            assert before == ([] if old == value else [old]), name


class EveryClaim(InBrowser):
    def check(self, name: str, census: Counter[str]) -> None:
        trace = json.loads((self.folder / name).read_text())
        claims = TraceClaims(json.loads((self.folder / name).with_suffix(".truth").read_text()), census)
        self.open("show", name)
        summary, panels = self.browser.execute_script(PANELS)
        claims.summary_is(summary, trace["violation"]["message"])
        if trace["scenario"]["memory_model"] == "tso":
            claims.buffered_at(len(trace["steps"]))
        for position, each in enumerate(panels):
            claims.panels_are(position, each)
        census["steps"] += len(panels)

        heading, *table, footer = self.lockcheck("show", name).stdout.split("\n\n")
        self.assertEqual(squeezed(heading), squeezed(summary))
        claims.rows_are("".join(table), [each["thread"] for each in trace["final"]["threads"]])
        claims.footer_is(footer)
        if trace["cause"] and census["traces"] % 8 == 0:
            self.assertEqual(schema_errors(trace, "trace"), [])
        census["traces"] += 1

    def test_follows_from_the_execution(self) -> None:
        for stored in (ROOT / "traces").rglob("*.json"):
            self.write(f"traces/{stored.parent.name}-{stored.name}", stored.read_bytes())
        subprocess.run([TRUTH, self.folder / "traces", PROGRAMS], check=True)
        census: Counter[str] = Counter()
        for name in self.files("traces"):
            if name.endswith(".json"):
                with self.subTest(name):
                    self.check(f"traces/{name}", census)
        for claim in ("traces", "turning point", "barrier", "buffered", "missed", "early", "wait"):
            self.assertGreaterEqual(census[claim], 150 if claim == "traces" else 3, claim)
