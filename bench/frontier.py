"""The searches that decide which questions can be asked."""

from dataclasses import dataclass

from checkers import Params


@dataclass(frozen=True)
class Search:
    name: str
    model: str
    params: Params
    memory_model: str


EVICTION: Params = {"buffers": 3, "pages": 6}
COMPILED: Params = {"barriers": "compiled"}
JULY_2023: Params = {"update": "compare-exchange", "insert_result": False, "flushers": 1}
RELEASE_THEN_ACQUIRE = "eviction/release-then-acquire"

FRONTIER = [
    Search("eviction-5-backends", RELEASE_THEN_ACQUIRE, {**EVICTION, "backends": 5}, "sc"),
    Search(
        "eviction-any-requests",
        RELEASE_THEN_ACQUIRE,
        {**EVICTION, "backends": 3, "requests": 0},
        "sc",
    ),
    Search(
        "eviction-real-locks", RELEASE_THEN_ACQUIRE, {"backends": 3, "primitives": "real"}, "sc"
    ),
    Search(
        "eviction-own-partitions",
        "eviction/two-lock",
        {"backends": 2, "buffers": 3, "pages": 8, "requests": 0, "partitions": 8},
        "sc",
    ),
    Search("wal-july-2023-two-locks", "wal/insertion", {**JULY_2023, "locks": 2}, "sc"),
    Search(
        "wal-changing-hands",
        "wal/inserting-at",
        {**COMPILED, "inserters": 2, "stall": False},
        "rc11",
    ),
    Search("wal-2-and-2", "wal/inserting-at", {**COMPILED, "inserters": 2, "flushers": 2}, "rc11"),
]

# The first release cannot finish these.
LARGEST = [
    Search("wal-july-2023", "wal/insertion", {**COMPILED, **JULY_2023}, "rc11"),
    Search(
        "lwlock-4-processes", "primitives/lwlock", {**COMPILED, "writers": 2, "readers": 2}, "rc11"
    ),
]
