"""Real browsers, and small traces to show in them."""

import json
import os
import shutil
import time
import unittest
from collections.abc import Callable
from typing import Any

from end_to_end import EndToEnd
from selenium import webdriver
from selenium.webdriver.chrome.service import Service as ChromeService
from selenium.webdriver.firefox.service import Service as FirefoxService

FAST_PATH: dict[str, Any] = {
    "model": "wal/inserting-at",
    "params": {"fast_path": True, "update": "write"},
    "memory_model": "tso",
    "expect": "lost-wakeup",
}


def ping_pong(count: int, threads: tuple[str, str], name: str, kind: str) -> dict[str, Any]:
    """A trace in which two threads add to one object in turn."""

    def operation(thread: str, **keys: Any) -> dict[str, Any]:
        place = {"file": name, "line": 1, "locks": [{"lock": name, "mode": "shared"}]}
        return {"thread": thread, "stack": [f"Add({name})"], "entered": 1, **place, **keys}

    steps = [
        operation(
            threads[done % 2],
            step=done + 1,
            op="update",
            action="wait",
            object=name,
            order="seq_cst",
            read=str(done),
            written=str(done + 1),
            reads_from=done,
            stale=False,
        )
        for done in range(count)
    ]
    ends = [operation(each, status="done", op="done", action="", object=None) for each in threads]
    return {
        "format": "lockcheck-trace",
        "version": 1,
        "scenario": {"description": name, "model": name, "params": {}, "memory_model": "sc"},
        "violation": {"kind": name, "message": name, "file": name, "line": 1},
        "source": {name: {"1": name}},
        "steps": steps,
        "final": {
            "objects": [{"name": name, "kind": kind, "initial": "0", "value": str(count)}],
            "threads": ends,
        },
    }


def chromium() -> Any:
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not program or not driver:
        raise RuntimeError("chromium and chromedriver must be on PATH")
    options: Any = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    flags = ["headless", "window-size=1280,800", "disable-gpu", "disable-dev-shm-usage"]
    flags += ["disable-background-networking", "disable-component-update", "disable-quic"]
    for flag in flags + (["no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(service=ChromeService(driver), options=options)


def firefox() -> Any:
    program, driver = shutil.which("firefox-esr"), shutil.which("geckodriver")
    if not program or not driver:
        raise unittest.SkipTest("firefox-esr and geckodriver must be on PATH")
    options: Any = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    return webdriver.Firefox(service=FirefoxService(driver, log_path=os.devnull), options=options)


class InBrowser(EndToEnd):
    browser: Any
    start_browser = staticmethod(chromium)

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = cls.start_browser()
        cls.addClassCleanup(cls.browser.quit)

    def open(self, *words: str, code: int = 0) -> None:
        self.lockcheck(*words, "--format", "html", "--output", "page.html", code=code)
        self.browser.get((self.folder / "page.html").as_uri())

    def show(self, trace: dict[str, Any]) -> None:
        self.open("show", self.write("trace.json", json.dumps(trace)))

    def texts(self, selector: str) -> list[str]:
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return list(self.browser.execute_script(script, selector))

    def text(self, selector: str) -> str:
        return "\n".join(self.texts(selector))

    def element(self, selector: str) -> Any:
        return self.browser.find_element("css selector", selector)

    def press(self, *keys: str) -> None:
        self.browser.switch_to.active_element.send_keys(*keys)

    def wait_for(self, observe: Callable[[], object], expected: object) -> None:
        deadline = time.monotonic() + 30
        while observe() != expected and time.monotonic() < deadline:
            time.sleep(0.05)
        self.assertEqual(observe(), expected)
