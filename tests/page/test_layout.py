"""Links and widths, in Chromium and in Firefox."""

from browsers import FAST_PATH, InBrowser, firefox
from end_to_end import ROOT
from selenium.webdriver.common.keys import Keys

THREE_THREADS = str(ROOT / "scenarios/bugs/03-watcher-release-ok-before.json")


class InChromium(InBrowser):
    def set_width(self, width: int) -> None:
        self.browser.set_window_size(width, 800)
        spare = width - self.browser.execute_script("return innerWidth")
        self.browser.set_window_size(width + spare, 800)
        self.wait_for(lambda: self.browser.execute_script("return innerWidth"), width)

    def is_inside_lanes(self, selector: str) -> bool:
        script = """const view = document.querySelector("#lanes").getBoundingClientRect();
            const all = [...document.querySelectorAll(arguments[0])].map((each) => each.getBoundingClientRect());
            return all.length > 0 && all.every((box) => box.left >= view.left - 1 && box.right <= view.right + 1
                && box.top >= view.top - 1 && box.bottom <= view.bottom + 1);"""
        return bool(self.browser.execute_script(script, selector))

    def assert_lanes_fit(self, count: int) -> None:
        self.assertEqual(len(self.texts("#lane-names .cell")), count)
        self.assertTrue(self.is_inside_lanes("#lane-names > *, .row.selected > *"))
        script = "return [...document.querySelectorAll('html, #lanes, .cell')].filter((e) => e.scrollWidth > e.clientWidth + 1).length"
        self.assertEqual(self.browser.execute_script(script), 0)

    def test_two_lanes_fit_in_900_pixels(self) -> None:
        self.set_width(900)
        self.show(self.result(self.scenario(**FAST_PATH))["trace"])
        self.assert_lanes_fit(2)

    def test_three_fit_in_1280_and_keep_their_numbers_in_view_in_900(self) -> None:
        self.set_width(1280)
        self.show(self.result(THREE_THREADS)["trace"])
        self.assert_lanes_fit(3)
        self.set_width(900)
        self.press(Keys.UP)
        self.assertGreater(self.element("#lanes").get_property("scrollLeft"), 0)
        self.assertTrue(self.is_inside_lanes("#lane-names .number, .row.selected .number, .row.selected .cell:last-child"))

    def test_a_link_survives_a_reload_and_a_report_of_other_scenarios(self) -> None:
        self.scenario("all/m & n#1.json", **FAST_PATH)
        self.open("all")
        self.element("#entries a").click()
        self.wait_for(lambda: len(self.texts("#summary a")) > 0, True)
        step = int(self.texts("#summary a")[0])
        self.element("#summary a").click()
        self.wait_for(lambda: self.text(".row.selected .number"), str(step))
        self.press("f", Keys.LEFT)
        chosen = self.text(".row.selected .number")
        self.assertLess(int(chosen), step)
        self.wait_for(lambda: f"step={chosen}&only=key" in self.browser.current_url, True)

        self.scenario("all/a.json", **{**FAST_PATH, "memory_model": "rc11", "expect": "verified"})
        self.lockcheck("all", "--format", "html", "--output", "page.html", code=1)
        self.browser.refresh()
        self.assertEqual(self.text("#title"), "all/m & n#1.json [tso]")
        self.assertEqual(self.text(".row.selected .number"), chosen)
        self.assertTrue(self.element("#key-only").is_selected())

        self.lockcheck("all/a.json", "--format", "html", "--output", "page.html", code=1)
        self.browser.refresh()
        self.assertIn("no such trace of all/m & n#1.json", self.element("#not-here").text)

    def test_going_back_keeps_the_place_and_the_controls(self) -> None:
        for number in range(30):
            self.scenario(f"all/{number:02}.json", **FAST_PATH)
        self.open("all")
        self.element("#filter").send_keys("lost tso")
        last = self.browser.find_elements("css selector", "#entries a")[-1]
        self.browser.execute_script("arguments[0].scrollIntoView()", last)
        place = self.browser.execute_script("return scrollY")
        self.assertGreater(place, 0)
        for go_back in (self.browser.back, lambda: self.element("#back").click()):
            last.click()
            self.wait_for(lambda: self.text("#viewer:not([hidden]) #title"), "all/29.json [tso]")
            go_back()
            self.wait_for(lambda: self.browser.execute_script("return scrollY"), place)
            self.assertEqual(self.element("#filter").get_property("value"), "lost tso")


class InFirefox(InChromium):
    start_browser = staticmethod(firefox)
