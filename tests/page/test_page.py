"""The HTML trace in a real Chromium."""

from browsers import FAST_PATH, InBrowser, ping_pong
from end_to_end import ROOT, schema_errors
from selenium.webdriver.common.keys import Keys

AWKWARD = "</script><img src=x onerror=alert(1)><!-- ]]> # \"' &amp; {data}\n\x1b"


class Page(InBrowser):
    def tearDown(self) -> None:
        self.assertEqual(self.browser.get_log("browser"), [])

    def test_stepping_shows_the_stale_read_and_the_state_round_it(self) -> None:
        trace = self.result(self.scenario(**FAST_PATH))["trace"]
        stale = [step for step in trace["steps"] if step.get("stale")][-1]
        missed = trace["steps"][stale["missed"] - 1]
        self.show(trace)
        self.assertIn("sleeps on", self.text(".cell.end"))

        self.press(Keys.LEFT)
        self.assertEqual(self.text("#step-heading"), f"Step {stale['step']}, by flusher 0")
        self.assertIn("STALE", self.text(".row.selected"))
        self.assertEqual(len(self.texts("#arrows .missed.current")), 1)
        self.assertIn(trace["source"][stale["file"]][str(stale["line"])], self.text("#step code"))

        self.assertIn("still in its store buffer", self.text("#step"))
        self.press("m")
        self.assertIn(f"Missed by step {stale['step']}", self.text("#step"))
        changed = [missed["object"], f"0 {missed['written']}"]
        self.assertEqual(self.texts("#state .changed td"), changed)
        self.assertIn(f"holds {missed['locks'][0]['lock']}", self.text("#threads"))

        self.press(Keys.HOME)
        self.assertEqual(self.texts("aside .holds, .changed"), [])
        self.press("j", Keys.DOWN, Keys.DOWN, "k")
        self.assertEqual(self.text(".row.selected .number"), "2")
        self.assertIn("fence", self.text("#rows"))
        self.press("f")
        self.assertEqual(self.text(".row.selected .number"), "2")
        self.assertIn("fence", self.text(".row.selected"))
        self.press(Keys.END)
        self.assertNotIn("fence", self.text("#rows"))

    def test_each_waiting_thread_shows_its_own_line(self) -> None:
        trace = self.result(self.scenario(**FAST_PATH))["trace"]
        self.show(trace)
        rows = self.browser.find_elements("css selector", ".cell.end")
        for row, end in zip(rows, trace["final"]["threads"], strict=True):
            line = trace["source"][end["file"]][str(end["line"])]
            self.assertIn(line, row.text)
            row.click()
            self.assertIn(line, self.text("#step code"))

    def test_each_kind_found_can_be_opened(self) -> None:
        self.open(str(ROOT / "scenarios/primitives/error-without-abort.json"), self.scenario(**FAST_PATH), "--all-kinds")
        kinds = self.texts("#entries .kind a")
        self.assertGreater(len(kinds), 1)
        for number, kind in enumerate(kinds):
            self.browser.find_elements("css selector", "#entries .kind a")[number].click()
            self.wait_for(lambda: self.text("#viewer:not([hidden]) #kind"), kind)
            self.browser.back()
            self.wait_for(lambda: len(self.texts("#report:not([hidden])")), 1)

    def test_ten_thousand_steps_are_all_there_to_be_searched(self) -> None:
        self.show(ping_pong(10_000, ("ping", "pong"), "count", "semaphore"))
        self.press(Keys.UP, "w")
        self.assertEqual(self.text("#position"), "step 9999 of 10000")
        self.assertEqual(self.text(".row.selected .number"), "9999")
        self.assertEqual(self.texts("#state .changed td"), ["count", "9998 9999"])
        self.assertEqual(len(self.texts("#arrows .wakeup.current")), 1)
        self.assertTrue(self.browser.execute_script("return window.find('5000')"))
        self.browser.execute_script("getSelection().removeAllRanges()")
        self.press(Keys.HOME)
        self.browser.find_elements("css selector", ".row")[4].click()
        self.assertEqual(self.text("#step-heading"), "Step 2, by pong")

    def test_an_awkward_name_stays_text(self) -> None:
        trace = ping_pong(2, (AWKWARD, "__proto__"), AWKWARD, "atomic")
        self.assertEqual(schema_errors(trace, "trace"), [])
        self.show(trace)
        self.press(Keys.UP)
        self.assertEqual(self.texts("#lane-names .cell"), [AWKWARD, "__proto__"])
        for place in ("#kind", "#summary", "#scenario", "#rows", "#step", "#threads", "#state"):
            self.assertIn(AWKWARD, self.text(place), place)
        self.assertEqual(self.texts("img"), [])

    def test_it_follows_light_and_dark(self) -> None:
        self.show(ping_pong(2, ("ping", "pong"), "count", "atomic"))
        for scheme, ground in (("dark", "20, 23, 28"), ("light", "255, 255, 255")):
            features = [{"name": "prefers-color-scheme", "value": scheme}]
            self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
            self.assertIn(ground, self.element("body").value_of_css_property("background-color"))

    def test_a_report_lists_surprises_first_and_opens_each_trace(self) -> None:
        self.scenario("all/a.json", **FAST_PATH)
        self.scenario("all/b.json", "wal/inserting-at")
        self.scenario("all/c <b>.json", **{**FAST_PATH, "expect": "verified"})
        self.open("all", code=1)
        self.assertEqual(self.text("#tally"), "2 of 3 as expected")
        self.assertEqual(len(self.texts("#entries a")), 2)
        self.element("#entries a").click()
        self.wait_for(lambda: len(self.texts("#viewer:not([hidden])")), 1)
        self.assertIn("c <b>.json", self.text("#title"))
        self.assertIn("'all/c <b>.json'", self.text("#rerun"))
        self.element("#back").click()
        self.wait_for(lambda: len(self.texts("#report:not([hidden])")), 1)
        self.element("#filter").send_keys("LOST  a.json")
        self.assertEqual(len(self.texts("#entries tr:not([hidden])")), 1)
        self.assertFalse(self.element("#no-match").is_displayed())
        self.element("#filter").send_keys(" zebra")
        self.assertTrue(self.element("#no-match").is_displayed())
