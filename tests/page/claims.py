"""Holds each claim of a trace's words against what truth.cpp says of its execution.

Words that no pattern here knows are a failure too, so that a new sentence must come with its check.
"""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

Found = re.Match[str]


def squeezed(text: str) -> str:
    """A line may be broken where there was no space."""
    return "".join(text.split())


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def function_of(call: str) -> str:
    return call.split("(")[0]


class Claims:
    def __init__(self, truth: Any, census: Counter[str]) -> None:
        self.truth, self.census = truth, census
        self.steps = {number: step for number, step in enumerate(truth["steps"], 1)}
        self.ends = truth["threads"][-1]
        self.cause = 0

    # ---- The execution

    def name_of(self, name: str) -> str:
        return str(self.truth["objects"][name]["stands_for"] or name)

    def newest_write(self, name: str, position: int) -> int:
        return int([write for write in self.truth["objects"][name]["writes"] if write <= position][-1])

    def value_at(self, name: str, position: int) -> str:
        write = self.newest_write(name, position)
        return str(self.steps[write]["written"] if write else self.truth["objects"][name]["initial"])

    def missed_by(self, number: int) -> int | None:
        step = self.steps[number]
        newest = self.newest_write(step["object"], number - 1) if "read" in step else None
        return newest if newest != step.get("reads_from") else None

    def buffered_at(self, last: int) -> list[int]:
        """Runs x86's store buffers up to a step. A store leaves its buffer only once it must."""
        waiting: list[int] = []
        memory: dict[str, int] = {}

        def drain(write: int) -> None:
            if write not in waiting:
                return
            step = self.steps[write]
            order = self.truth["objects"][step["object"]]["writes"]
            for earlier in [each for each in waiting if each < write and self.steps[each]["thread"] == step["thread"]]:
                drain(earlier)
            drain(order[order.index(write) - 1])
            assert memory.get(step["object"], 0) == order[order.index(write) - 1], f"step {write} is out of order"
            waiting.remove(write)
            memory[step["object"]] = write

        for number in range(1, last + 1):
            step = self.steps[number]
            own = [each for each in waiting if self.steps[each]["thread"] == step["thread"]]
            for write in own if step["drains"] else []:
                drain(write)
            if "read" in step:
                if step["reads_from"] not in own:
                    drain(step["reads_from"])
                forwarded = [each for each in own if each in waiting and self.steps[each]["object"] == step["object"]]
                seen = forwarded[-1] if forwarded else memory.get(step["object"], 0)
                assert seen == step["reads_from"], f"the store buffers cannot give step {number} its value"
            if "written" in step:
                waiting.append(number)
                if step["drains"] or not step["is_store"]:
                    drain(number)
        return waiting

    # ---- Phrases

    def step_is(self, number: int, words: str) -> None:
        step, said = self.steps[number], squeezed(words)
        action, read, written = squeezed(step["action"]), squeezed(step.get("read", "")), squeezed(step.get("written", ""))
        if "object" not in step:
            assert re.fullmatch(rf"{re.escape(action)}(\({step['order']}\))?|\(choice\){re.escape(action)}:{step['result']}", said), words
            return
        name = squeezed(self.name_of(step["object"]))
        if self.truth["objects"][step["object"]]["stands_for"]:
            assert said == (f"leaves{name}{written}" if "written" in step else f"finds{name}{read}"), words
            return
        assert said.startswith(action + name), words
        rest = said[len(action + name) :].removesuffix(f"(was{read})").removesuffix(f"({step['order']})")
        is_unchanged = "read" in step and step.get("written", step["read"]) == step["read"]
        true = {"": True, ":fails": is_unchanged, f":{read}": is_unchanged, f"={written}": "written" in step, f":{read}->{written}": True}
        if true.get(rest) or ("written" not in step and rest.startswith(f"fails:itis{read},not")):
            return
        before, after = set(read.split("|")), set(written.split("|"))
        changes = [f"+{each}" for each in after - before] + [f"-{each}" for each in before - after]
        for old in before - after:
            changes += [f"{old}->{new[at:]}" for new in after - before for at in range(1, len(new)) if old[:at] == new[:at]]
        assert re.fullmatch(f":({'|'.join(map(re.escape, changes))})+", rest), words

    def reading_is(self, number: int, words: str) -> None:
        step = self.steps[number]
        assert words == f"{step['thread']} reads {self.name_of(step['object'])} as {step['read']}", words

    def deed_is(self, number: int, words: str) -> None:
        step = self.steps[number]
        if found := re.fullmatch(r"(.*), which is stale: (it misses )?(.*)'s write of (.*) \(step (\d+)\)(.*)", words):
            self.reading_is(number, found[1])
            missed = int(found[5])
            assert missed == self.missed_by(number), words
            assert (found[3], found[4]) == (self.steps[missed]["thread"], self.steps[missed]["written"]), words
            assert found[6] == ("" if found[2] else " is still in its store buffer"), words
            assert found[2] or missed in self.buffered_at(number), words
            self.census["missed" if found[2] else "buffered"] += 1
        elif found := re.fullmatch(r'(.*)\'s "(.*)" goes early: it passes "(.*)" \(step (\d+)\)', words):
            assert found[1] == step["thread"], words
            self.step_is(number, found[2])
            self.step_is(int(found[4]), found[3])
            self.passes(number, int(found[4]))
        elif found := re.fullmatch(r'(.*) does "(.*)"', words):
            assert found[1] == step["thread"], words
            self.step_is(number, found[2])
        else:
            self.reading_is(number, words)

    def passes(self, early: int, late: int) -> None:
        first, second = self.steps[early], self.steps[late]
        assert early < late and first["thread"] == second["thread"] and first["place"] > second["place"]
        self.census["early"] += 1

    def standing_is(self, thread: str, position: int, words: str) -> None:
        now = self.truth["threads"][position][thread]
        words = squeezed(words).removeprefix("rests:it")
        statuses = {"hasended": "done", "isidle": "idle", "isstillrunning": "running"}
        if words in statuses:
            assert now["status"] == statuses[words], words
        elif words.startswith("failsat"):
            assert now["status"] == "failed" and words.endswith(f":{now['line']}"), words
        else:
            assert now["status"] == "blocked", words
            name, holders = now["object"], now["holders"]
            true = [f"sleeps on {name}", f"waits for {self.name_of(name)} to change from {self.value_at(name, position)}"]
            which = f"{listed(holders)} {'holds' if len(holders) == 1 else 'hold'}" if holders else "it could have"
            true += [f"{how} for {now.get('wants')}, which {which}" for how in ("waits", true[0])]
            assert words in map(squeezed, true), words
            self.census["wait"] += 1

    # ---- The summary

    def turning_point(self, found: Found) -> None:
        number, passing = int(found[1]), self.truth["passing"]
        step = self.steps[number]
        assert (found[2] or "") == function_of("".join(step["stack"][-1:]))
        self.deed_is(number, found[3])
        assert passing and all(each["is_shared"] for each in passing[: number - 1]), "no run passes from there"
        rest = passing[number - 1 :]
        own = next((at for at, each in enumerate(rest) if each["thread"] == step["thread"]), len(rest))
        before = [(each["thread"], each["action"], each["line"]) for each in rest[:own] if each.get("object") == step.get("object")]
        if rival := re.fullmatch(r"if (.*)'s step (\d+)(?: in (.*))? had come first", found[4]):
            other = self.steps[int(rival[2])]
            assert int(rival[2]) > number and other["object"] == step["object"] and other["thread"] == rival[1]
            assert (rival[3] or "") == function_of("".join(other["stack"][-1:]))
            assert (other["thread"], other["action"], other["line"]) in before
        elif rival := re.fullmatch(r"if (.*) had first gone on to its (.*?) of .* \(.*:(\d+)\)", found[4]):
            assert (rival[1], rival[2], int(rival[3])) in before
        elif found[4] == "with the newer value":
            assert rest[own]["reads_from"] == self.missed_by(number)
        else:
            assert found[4] == "in another schedule", found[4]
        self.cause = number
        self.census["turning point"] += 1

    def barriers(self, found: Found) -> None:
        for way in found[1].split(", or "):
            gaps = re.findall(r"in (.*?) between steps (\d+) and (\d+)", way)
            assert [[int(after), int(before)] for _, after, before in gaps] in self.truth["cures"], way
            for thread, after, before in gaps:
                first, second = self.steps[int(after)], self.steps[int(before)]
                assert first["thread"] == second["thread"] == thread and first["place"] < second["place"], way
        self.census["barrier"] += 1

    def overtaken(self, found: Found) -> None:
        read, write = int(found[1]), int(found[5])
        self.reading_is(read, found[2])
        step, name = self.steps[write], self.steps[read]["object"]
        assert read < write and step["object"] == name and step["thread"] == found[3] != self.steps[read]["thread"]
        verb, _, flag = found[4].partition(" ")
        was, now = (flag in step.get(key, "").split("|") for key in ("read", "written"))
        assert found[4] == f"changes it to {step['written']}" or (verb, was, now) in [("sets", False, True), ("clears", True, False)]
        if found[6]:
            order = self.truth["objects"][name]["writes"]
            assert order.index(write) < order.index(int(found[6])), found[0]
            assert self.steps[int(found[6])]["thread"] == self.steps[read]["thread"]

    def locks_of_race(self, found: Found) -> None:
        for number, thread, locks in zip(self.truth["race"], found.group(1, 3), found.group(2, 4)):
            held = [lock + (" (shared)" if mode == "shared" else "") for lock, mode in self.steps[number]["locks"]]
            assert thread == self.steps[number]["thread"] and locks == listed(held or ["no lock that the checker knows of"])

    def message_is(self, message: str) -> None:
        if "message" in self.truth:
            assert message == (self.truth["message"] or "a property does not hold")
        elif "race" in self.truth:
            parts = []
            for step, name in zip(map(self.steps.__getitem__, self.truth["race"]), (None, "it")):
                start = f"{step['thread']} {'writes' if 'written' in step else 'reads'} {name or step['object']} at "
                parts.append(re.escape(start) + rf"\S+:{step['line']}")
            assert re.fullmatch(f"{parts[0]}, {parts[1]}, and nothing orders the two", message), message
        elif start := self.truth.get("cycle_start"):
            moving = {step["thread"] for number, step in self.steps.items() if number >= start}
            names, span = message.removesuffix(" for ever, with no progress").split(" can repeat ")
            assert set(re.split(", | and ", names)) == moving, message
            assert span == (f"step {start}" if start == len(self.steps) else f"steps {start} to {len(self.steps)}")
        else:
            waits = re.sub(r"(, and nobody is left to wake (it|them)|\. No later step of any thread can end that)$", "", message)
            for wait in waits.split("; "):
                thread = max((each for each in self.ends if wait.startswith(each + " ")), key=len)
                if " keeps coming back to " in wait:
                    assert wait.endswith(f":{self.ends[thread]['line']}"), wait
                else:
                    self.standing_is(thread, len(self.steps), wait[len(thread) :])

    def summary_is(self, summary: str, message: str) -> None:
        self.message_is(message)
        rest = summary.split(message, 1)[1].removeprefix(".")
        sentences: dict[str, Callable[[Found], object]] = {
            r"The failure is decided at step (\d+)(?: in (.*?))?, where (.*?)\. It could still have passed (.*?)": self.turning_point,
            r"(?:A barrier is|Barriers are) missing (.*?): [^:]*? would rule this run out": self.barriers,
            r"At step (\d+), ((?:(?!\. At step ).)*?), but (.*?) then (.*?) \(step (\d+)\)(?:, and step (\d+) overwrites that)?": self.overtaken,
            r"At step (\d+), (.*?)": lambda found: self.deed_is(int(found[1]), found[2]),
            r"As they race, (.*?) holds (.*?), and (.*?) holds (.*?)": self.locks_of_race,
            r"With these choices, no other schedule that was tried passes either": lambda _: self.expect(not self.truth["passing"]),
            r"No barrier would rule out a race here": lambda _: self.expect(self.truth["races_with_all_barriers"]),
            r"This trace can happen (.*?)": lambda found: self.expect(
                set(re.findall(r"x86|arm-llsc|arm|power", found[1].split(";")[0].replace("every processor", "x86 arm arm-llsc power")))
                == set(self.truth["happens_on"])
            ),
        }
        while rest:
            for pattern, check in sentences.items():
                if found := re.match(rf" {pattern}\.(?= |$)", rest):
                    check(found)
                    rest = rest[found.end() :]
                    break
            else:
                raise AssertionError(f"nothing checks: {rest}")

    @staticmethod
    def expect(holds: object) -> None:
        assert holds
