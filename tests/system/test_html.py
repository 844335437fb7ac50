"""report.html and the page of a diff, driven in headless Chromium."""
# Labels: quick unsanitized
import os
from pathlib import Path

from browser import WithBrowser
from examples import HOSTILE, WithExamples
from harness import HPCMEM, PROGRAMS, ROOT, needs_features, needs_own_tracer
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

UNREADABLE = (Path(__file__).parent / "unreadable.js").read_text()


class PageCase(WithBrowser, WithExamples):
    def first_column(self):
        return [
            int(text.replace(",", ""))
            for text in self.browser.execute_script(
                "return [...document.querySelectorAll('#tree-body .name + .value')]"
                ".map(cell => cell.title)"
            )
        ]

    def chosen(self):
        return self.find("#tree [aria-selected=true] .name").get_attribute("title")

    def choose(self, menu, value):
        Select(self.find(menu)).select_by_value(value)

    def strips(self, title):
        """By name: each row's closing text."""
        names, texts = (
            [node.text for node in self.figure(title).find_elements(By.CLASS_NAME, part)]
            for part in ("strip-name", "strip-text")
        )
        return dict(zip(names, texts))

    def rows(self, title):
        return [
            [cell.text for cell in row.find_elements(By.TAG_NAME, "td")]
            for row in self.figure(title).find_elements(By.CSS_SELECTOR, "tbody tr")
        ]

    def assert_readable(self):
        address = self.browser.current_url
        for width, scheme in ((1400, "light"), (380, "dark")):
            self.emulate(width, scheme)
            self.visit(address)
            self.assertEqual(self.browser.execute_script(f"{UNREADABLE}; return unreadable"), [])
        self.emulate()


@needs_own_tracer
@needs_features("advice")
class Solver(PageCase):
    def solve(self, *edit):
        source = (ROOT / "jobs/examples/heat.c").read_text()
        (self.dir / "heat.c").write_text(source.replace(*edit) if edit else source)
        self.run_tool("cc", "-O2", "-g", "-fno-inline", "heat.c", "-o", "heat")
        return self.analyze("-a", "all", "--machine", "zen2", self.record("./heat", 600, 1))

    def test_from_a_finding_to_its_line_its_array_and_back(self):
        result = self.solve()
        self.open(result)
        advice = result.table("advice")[0]
        self.assertEqual(self.texts("#findings .kind")[0], "interchange")
        self.assertEqual(self.texts("#findings dd")[:2], [advice["evidence"], advice["remedy"]])
        self.assertIn("application's own code", self.find("#basis").text)
        for title in ("Traffic at each", "Data objects", "Miss-ratio", "Flame graph"):
            self.assertIn("libraries included", self.figure(title).text)
        self.assertRegex(self.figure("Miss-ratio").text, "D1\nL2\nLL")
        self.assert_readable()

        self.follow("in relax")
        self.assertEqual(self.chosen(), "loop heat.c:7-11 in relax")
        access = result.table("accesses")[0]
        share = 100 * int(access["d1_misses"]) / (int(access["loads"]) + int(access["stores"]))
        self.assertIn(
            f"{access['variable']}: stride 4,800 B; misses D1 {share:.1f}%",
            " ".join(self.texts("#source .chosen .line-note")),
        )
        self.assertEqual(list(self.strips("How line 10 walks"))[:2], ["+0 B", "+4,800 B"])
        [loop] = [row for row in result.scopes() if (row["kind"], row["line"]) == ("loop", "7")]
        traffic = self.strips("Traffic at each")["from L2"]
        self.assertEqual(traffic, f"{int(loop['d1_misses']) * 64 / 2 ** 20:.3g} MiB")
        arrays = self.rows("Data that it uses")
        self.assertEqual(sum(int(row[1].replace(",", "")) for row in arrays), int(loop["accesses"]))
        self.assert_readable()

        self.follow("plate (heat.c")
        [plate] = [row for row in result.table("objects") if row["variable"] == "plate"]
        places = self.rows("Where plate")
        self.assertEqual(
            sum(int(row[2].replace(",", "")) for row in places), int(plate["d1_misses"])
        )
        self.assert_readable()
        self.follow("in main")
        self.assertIn("in main", self.chosen())

    def test_the_address_keeps_the_view(self):
        result = self.solve()
        self.open(result, "tab=code")
        self.assertEqual(self.chosen(), "loop heat.c:8-11 in relax")
        self.choose("#metric", "stores")
        self.choose("#view", "calls")
        self.assertRegex(self.chosen(), "^relax, called at heat.c:2[34]$")
        self.assertIn("row++", self.texts("#source .chosen")[0])
        names = [name for name in self.texts("#tree-body .name") if "relax" in name]
        self.assertEqual(len(set(names)), 2)

        def view():
            return self.texts("#tree .row[aria-selected=true], #source .chosen, [aria-sort]")

        before = view()
        self.visit(self.browser.current_url)
        self.assertEqual(view(), before)
        self.choose("#view", "files")
        self.assertEqual(self.chosen(), "loop heat.c:8-11 in relax")
        self.choose("#metric", "loads")
        for _ in range(2):
            self.browser.back()
            self.settle()
        self.assertEqual(view(), before)
        values = [self.find(menu).get_attribute("value") for menu in ("#view", "#metric")]
        self.assertEqual(values, ["calls", "stores"])

        self.follow("Findings")
        self.figure("Flame graph").find_element(By.LINK_TEXT, "relax").click()
        self.settle()
        self.assertRegex(self.chosen(), "^relax, called at")
        self.open(result, "tab=none&view=none&scope=x&call=1e9&metric=none&object=-7")
        self.assertTrue(self.find("#findings").is_displayed())

    def test_the_keyboard_reaches_everything(self):
        self.open(self.solve())
        self.press(Keys.TAB * 4, Keys.ENTER)
        self.assertEqual(self.browser.switch_to.active_element.get_attribute("id"), "tree")
        self.press(Keys.ARROW_RIGHT, Keys.ARROW_DOWN)
        self.assertEqual(self.chosen(), "loop heat.c:8-11 in relax")
        controls = self.browser.execute_script(
            "return [...document.querySelectorAll('a, button, input, select, [tabindex]')]"
            ".filter(node => node.checkVisibility())"
        )
        self.browser.execute_script(
            "window.reached = new Set(); onkeyup = () => reached.add(document.activeElement)"
        )
        self.press(Keys.TAB * (len(controls) + 2))
        missed = (
            "return arguments[0].filter(node => !reached.has(node)).map(node => node.outerHTML)"
        )
        self.assertEqual(self.browser.execute_script(missed, controls), [])

    def test_a_diff(self):
        before, after = self.solve(), self.solve("row * edge + column", "column * edge + row")
        command = [HPCMEM, "diff", "-q", "--html", "diff.html", before.folder, after.folder]
        self.run_tool(*command)
        self.visit((self.dir / "diff.html").as_uri())
        self.assertRegex(
            self.texts("#findings .headline")[0], "^goneinterchange: heat.c:7 in relax"
        )
        old, new = (
            float(row["from_l2"])
            for each in (before, after)
            for row in each.table("loop_traffic")
            if (row["function"], row["line"]) == ("relax", "8")
        )
        self.assertEqual(self.strips("heat.c:8-11")["from L2"], f"{old:.3g} → {new:.3g}")
        totals = {row[0]: row[1:3] for row in self.rows("Totals")}
        self.assertEqual(
            totals["d1_misses"], [f"{int(r.scopes()[0]['d1_misses']):,}" for r in (before, after)]
        )
        self.choose("#metric", "l2_misses")
        self.settle()
        self.assertIn("l2_misses", self.figure("Loops, each").text)
        self.assert_readable()
        self.assert_one_error(self.launch(command), "diff.html: exists already")


class Page(PageCase):
    def test_trace(self):
        result = self.trace_result()
        self.open(result)
        self.assertIn("False sharing on the variable counters", self.find("#findings").text)
        self.assertIn(f"{int(result.scopes()[0]['accesses']):,}", self.find("#totals").text)
        for title in ("Spread", "Data objects", "Hottest", "Address map"):
            self.assertTrue(self.strips(title))
        shared = "False sharing on counters"
        self.assertIn(
            f"{int(result.table('sharing')[0]['contention']):,} times", self.figure(shared).text
        )
        self.assertEqual(
            sorted(self.strips(shared).values()), [f"bytes {at}-{at + 7}" for at in (0, 16, 24, 8)]
        )
        self.figure(shared).find_element(By.TAG_NAME, "a").click()
        self.settle()
        self.assertIn("in count_events", self.chosen())
        self.assertIn("160,000", self.texts("#source .chosen .cost"))

        self.find("#search").send_keys("COUNTERS.C")
        falling = self.first_column()
        self.assertGreater(len(set(falling)), 2)
        self.assertEqual(falling, sorted(falling, reverse=True))
        self.find("#tree-head button").click()
        self.assertEqual(self.first_column(), sorted(self.first_column()))

        self.find("#search").send_keys(Keys.CONTROL, "a")
        self.find("#search").send_keys("loop counters.c")
        loops = [r for r in result.scopes() if r["kind"] == "loop" and "counters" in r["file"]]
        self.assertEqual(self.find("#matches").text, f"{len(loops)} found")
        self.find("#tree-body .name").click()
        self.assertIn("pthread_", " ".join(self.texts("#source .chosen")))
        self.assertEqual(self.find("#search").get_attribute("value"), "")
        self.assertRegex(self.chosen(), "^loop counters.c.* in main")
        self.assertEqual(self.find("#tree [aria-selected=true]").get_attribute("aria-level"), "5")

    @needs_features("gcov")
    def test_gcov(self):
        (self.dir / "unused.c").write_text("int unused(int x)\n{\n    return x + 1;\n}\n")
        self.run_tool("gcc", "-g", "--coverage", PROGRAMS / "calls.c", "unused.c", "-o", "calls")
        prefix = {"GCOV_PREFIX": "rank0", "GCOV_PREFIX_STRIP": "99"}
        self.run_tool("./calls", 1, env={**os.environ, **prefix})
        result = self.analyze(self.dir)
        self.open(result)
        ran = [row["count"] != "0" for row in result.table("coverage") if "calls.c" in row["file"]]
        self.assertEqual(
            list(self.strips("Coverage").items()),
            [("unused.c", "0.0%"), ("calls.c", f"{100 * sum(ran) / len(ran):.1f}%")],
        )
        self.assertTrue(self.strips("Hot call sites"))
        self.follow("unused.c")
        self.assertEqual(self.texts("#source .line:has(.line-note) .number"), ["1", "3"])
        self.assert_readable()

    @needs_features("jvm")
    def test_gc(self):
        result = self.gc_result()
        self.open(result)
        self.assertIn("the longest pause", self.find("#findings").text)
        pauses = round(int(result.scopes()[0]["pause_ns"]) / 1e6)
        self.assertIn(f"pause (ms)\n{pauses:,}", self.find("#totals").text)
        self.assertTrue(self.strips("G1 liveness"))
        self.assert_readable()
        self.follow("p3 zgc17-stalls")
        for title in ("Pauses", "Heap in use", "Minimum mutator"):
            legend = self.figure(title).find_element(By.CLASS_NAME, "legend")
            self.assertEqual(legend.text, "p3 zgc17-stalls.log.gz")
        self.figure("Pauses").find_element(By.TAG_NAME, "svg").send_keys(Keys.HOME)
        first = next(row for row in result.table("pauses") if row["process"] == "3")
        self.assertRegex(
            self.figure("Pauses").text,
            rf"zgc17-stalls.*: pause \(ms\) {float(first['duration_ms']):.3g}\n",
        )

    def test_hostile_text(self):
        self.open(self.hostile_result(), "tab=code")
        shown = HOSTILE[:-2] + "\ufffd\ufffd"
        self.assertIn(shown, " ".join(self.texts("#tree-body .name")))
        self.assertIn(f"/* {shown} \ufffd */", self.texts("#source .line")[0])
        self.assertTrue(self.find("h1").text.startswith("</title>=</script>"))

    def test_many_ranks_and_scopes(self):
        rows = (
            f"{i % 512},f{i % 50}.c,g{i % 5000},{i // 5000 + 1},{i + 1}\n" for i in range(10**5)
        )
        (self.dir / "wide.csv").write_text("rank,file,function,line,cost\n" + "".join(rows))
        result = self.analyze("-f", "html", "wide.csv")
        self.open(result)
        costs = [int(row["cost"]) for row in result.table("threads")]
        self.assertEqual(next(iter(self.strips("The busiest"))), f"rank {costs.index(max(costs))}")
        self.figure("Spread").find_element(By.TAG_NAME, "svg").send_keys(Keys.END)
        self.assertIn(f"rank 511: cost {costs[511]:,}", self.figure("Spread").text)
        self.follow("Code")
        self.find("#search").send_keys(":")
        self.assertEqual(self.find("#matches").text, "100,000 found")
        self.find("#tree").send_keys(Keys.END)
        self.assertLess(len(self.texts("#tree-body .row")), 30)
        self.assertEqual(self.first_column()[-1], 1)
