"""report.html, driven in headless Chromium."""
# Labels: quick unsanitized
from browser import WithBrowser
from examples import HOSTILE, WithExamples
from harness import needs_features
from selenium.webdriver.common.keys import Keys


class Page(WithBrowser, WithExamples):
    def first_column(self):
        return [
            int(text.replace(",", ""))
            for text in self.browser.execute_script(
                "return [...document.querySelectorAll('#tree-body .name + .value')]"
                ".map(cell => cell.firstChild.textContent)"
            )
        ]

    def test_trace(self):
        result = self.trace_result()
        self.open(result)
        self.assertIn("False sharing on the variable counters", self.find("#findings").text)
        self.assertIn(f"{int(result.scopes()[0]['accesses']):,}", self.find("#totals").text)
        titles = " ".join(self.texts("figcaption"))
        for title in ["Spread", "objects", "Miss-ratio", "Hottest", "Shared line", "Address map"]:
            self.assertIn(title, titles)

        self.find("#search").send_keys("COUNTERS.C")
        falling = self.first_column()
        self.assertGreater(len(set(falling)), 2)
        self.assertEqual(falling, sorted(falling, reverse=True))
        self.find("#tree-head button").click()
        self.assertEqual(self.first_column(), sorted(self.first_column()))
        self.assertLess(self.first_column()[0], falling[0])

        self.find("#search").send_keys(Keys.CONTROL, "a")
        self.find("#search").send_keys("loop")
        loops = [row for row in result.scopes() if row["kind"] == "loop"]
        self.assertEqual(self.find("#matches").text, f"{len(loops)} found")
        self.find("#search").send_keys(Keys.CONTROL, "a")
        self.find("#search").send_keys("loop counters.c")
        self.find("#tree-body .name").click()
        self.assertIn("pthread_", " ".join(self.texts("#source .chosen")))
        self.find("#tree").send_keys(Keys.END)
        self.assertIn("in count_events", self.find("[aria-selected=true]").text)
        self.assertIn("160,000", " ".join(self.texts("#source .chosen .cost")))

    def test_keyboard_callers_and_dark(self):
        self.open(self.trace_result())
        self.find("#view").send_keys(Keys.ARROW_DOWN)
        self.assertIn("count_events", self.find("[aria-selected=true]").text)
        self.find("#tree").send_keys(Keys.HOME, Keys.ARROW_LEFT)
        self.assertEqual(len(self.texts("#tree-body .row")), 1)
        self.find("#tree").send_keys(Keys.ARROW_RIGHT)
        self.assertGreater(len(self.texts("#tree-body .row")), 2)
        colors = set()
        for scheme in ("dark", "light"):
            features = [{"name": "prefers-color-scheme", "value": scheme}]
            self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
            colors.add(self.find("body").value_of_css_property("background-color"))
        self.assertEqual(len(colors), 2)

    @needs_features("gcov")
    def test_gcov(self):
        self.open(self.gcov_result())
        self.assertLessEqual({"Coverage", "Hot call sites"}, set(self.texts("figcaption")))

    @needs_features("jvm")
    def test_gc(self):
        self.open(self.gc_result())
        expected = {"Pauses", "Heap in use", "Minimum mutator utilisation", "G1 liveness"}
        self.assertLessEqual(expected, set(self.texts("figcaption")))
        self.assertIn("the longest pause", self.find("#findings").text)

    def test_hostile_text(self):
        self.open(self.hostile_result())
        shown = HOSTILE[:-2] + "\ufffd\ufffd"
        self.assertIn(shown, " ".join(self.texts("#tree-body .name")))
        self.assertIn(f"/* {shown} \ufffd */", self.texts("#source .line")[0])
        self.assertTrue(self.find("h1").text.startswith("</title>=</script>"))

    def test_only_visible_rows_exist(self):
        rows = "".join(f"f{i % 50}.c,g{i % 5000},{i // 5000 + 1},{i + 1}\n" for i in range(100000))
        (self.dir / "wide.csv").write_text("file,function,line,cost\n" + rows)
        self.open(self.analyze("-f", "html", "wide.csv"))
        self.find("#search").send_keys(":")
        self.assertEqual(self.find("#matches").text, "100,000 found")
        self.find("#tree").send_keys(Keys.END)
        self.assertLess(len(self.texts("#tree-body .row")), 30)
        self.assertEqual(self.first_column()[-1], 1)
