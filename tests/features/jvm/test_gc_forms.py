"""GC logs as launchers, log collectors and filters leave them."""
# Labels: quick

import gzip
import re
from itertools import chain, zip_longest

from harness import ROOT, Case

LOGS = ROOT / "tests/data/gc"
G1 = "Pause Young (Normal) (G1 Evacuation Pause)"


def sample(name):
    return gzip.decompress((LOGS / f"{name}.log.gz").read_bytes()).decode()


def g1_lines(milliseconds, count, fields=""):
    pauses = [f"GC({n}) {G1} 40M->8M(128M) {milliseconds}.000ms" for n in range(count)]
    lines = enumerate(["Using G1", *pauses])
    return [f"[{n}.010s]{fields}[info][gc] {message}\n" for n, message in lines]


def prefixed(prefix, lines):
    return [prefix.format(n=n, s=n % 60) + line for n, line in enumerate(lines)]


def interleave(*logs):
    return "".join(chain(*zip_longest(*logs, fillvalue="")))


class Forms(Case):
    def from_text(self, text):
        (self.dir / "gc.log").write_bytes(text.encode())
        return self.analyze("gc.log", "-f", "csv")

    def figures(self, text, *columns):
        return [[row[c] for c in columns] for row in self.from_text(text).table("jvms")]

    def test_text_before_the_lines(self):
        for name in ("zgc17-stalls", "g1-25-utc-millis"):
            text = sample(name)
            clean, lines = self.from_text(text), text.splitlines(keepends=True)
            for prefix in (
                "2026-03-01T10:00:{s:02}.{n:09}Z ",
                "Mar  1 10:00:{s:02} node java[77]: ",
                "[2026-03-01T10:00:{s:02}.000+0000] ",
                "[1,0]<stdout>:",
            ):
                with self.subTest(name, prefix=prefix):
                    self.assert_same(clean, self.from_text("".join(prefixed(prefix, lines))))

            glue = ["loading ... ", "", "[INFO] step [3] ", "[##  ]", "[50% \r", "", "\0" * 9]
            glue += ["[1.000s][info][gc] GC(1) Pause Yo"]
            glued = [glue[n % len(glue)] * ("GC(" in line) + line for n, line in enumerate(lines)]
            with self.subTest(name, prefix="output without a newline"):
                self.assert_same(clean, self.from_text("".join(glued)))

    def test_a_prefix_and_no_decorations(self):
        lines = [line.split(" ", 1)[1] for line in g1_lines(4, 3)]
        text = "".join(prefixed("10:00:{s:02} ", lines))
        self.assertEqual(self.figures(text, "collector", "pause_total_ms"), [["G1", "12"]])

    def test_colours(self):
        text = "".join(f"\033[32m{line[:-1]}\033[0m\n" for line in g1_lines(4, 3))
        self.assertEqual(self.figures(text, "collector", "pause_total_ms"), [["G1", "12"]])

    def test_a_hole_at_the_start(self):
        text = "".join(g1_lines(4, 9)[7:])
        for size in (100, (128 << 10) - 20, 1 << 20):
            self.assertEqual(self.figures("\0" * size + text, "pause_total_ms"), [["12"]])
        piped = self.analyze("-", input="\0" * (1 << 20) + text)
        self.assertEqual(piped.table("jvms")[0]["pauses"], "3")
        (self.dir / "gc.log").write_bytes(bytes(1 << 20))
        self.assert_refused(["gc.log"], "gc.log", "no GC events")

    def test_jvms_that_share_a_file(self):
        for first, second in [
            (g1_lines(30, 3, "[node-a]"), g1_lines(40, 2, "[node-b]")),
            (g1_lines(30, 3, "[a][71][72]"), g1_lines(40, 2, "[a][81][82]")),
            (g1_lines(30, 3, "[71]"), g1_lines(40, 2, "[81]")),
            (prefixed(" 9: ", g1_lines(30, 3)), prefixed("10: ", g1_lines(40, 2))),
            (prefixed("[0] ", g1_lines(30, 3)), prefixed("[1] ", g1_lines(40, 2))),
        ]:
            with self.subTest(first[0]):
                self.assertEqual(
                    self.figures(interleave(first, second), "pauses", "mmu_percent"),
                    [["3", "70"], ["2", "60"]],
                )

    def test_shared_logs_give_the_figures_of_separate_ones(self):
        names = ["zgc17-full-debug", "zgc21-gen-full"]
        apart = self.analyze(*[LOGS / f"{name}.log.gz" for name in names])
        shared = self.from_text(interleave(*[sample(n).splitlines(keepends=True) for n in names]))
        for table in ("jvms", "statistics", "pauses", "cycles", "heap"):
            self.assertEqual(shared.table(table), apart.table(table))

    def test_threads_are_not_jvms(self):
        lines = [line.replace("[0]", f"[{n}]") for n, line in enumerate(g1_lines(4, 3, "[0]"))]
        self.assertEqual(self.figures("".join(lines), "pauses"), [["3"]])

    def test_jvms_that_nothing_tells_apart_are_refused(self):
        (self.dir / "gc.log").write_text(interleave(g1_lines(30, 3), g1_lines(40, 2)))
        self.assert_refused(["gc.log"], "gc.log: line 4", "GC(0)", "several JVMs", "hostname")
        zgc = "[0.011s][info][gc] Using The Z Garbage Collector\n"
        (self.dir / "gc.log").write_text(interleave(g1_lines(30, 3), [zgc]))
        self.assert_refused(["gc.log"], "gc.log: line 3", "several JVMs")

    def test_allocation_rate_without_the_opening_lines(self):
        for stamps, rate in [
            (["50.000s", "100.000s"], "15"),
            (["2026-03-01T10:00:00.000+0000", "2026-03-01T10:00:50.000+0000"], "10"),
        ]:
            text = "".join(
                f"[{stamp}][info][gc] GC({n}) {G1} {size}M->20M(2048M) 10.000ms\n"
                for n, (stamp, size) in enumerate(zip(stamps, [1000, 520]))
            )
            self.assertEqual(self.figures(text, "allocation_mb_s"), [[rate]])

    def test_what_is_not_logged_is_not_zero(self):
        columns = ("pauses", "mmu_percent", "cycles", "stalls")
        g1 = re.findall(r".*\[gc,phases *\].*:.*\n", sample("g1-17-liveness"))
        self.assertEqual(self.figures("".join(g1), *columns), [["", "", "", ""]])
        zgc = re.findall(r".*Pause .*\dms\n", sample("zgc17-stalls"))
        [[pauses, cycles, stalls, reason]] = self.figures(
            "".join(zgc), "pauses", "cycles", "stalls", "reason"
        )
        self.assertEqual([pauses, cycles, stalls], [str(len(zgc)), "", ""])
        self.assertIn("no whole collection", reason)

    def test_collections_of_shenandoah(self):
        start = ["Concurrent reset", "Pause Init Mark", "Concurrent marking"]
        short = start + ["Pause Final Mark", "Concurrent cleanup 200M->150M(256M)"]
        whole = short + ["Concurrent evacuation", "Pause Init Update Refs"]
        whole += ["Pause Final Update Refs", "Concurrent cleanup 160M->40M(256M)"]
        degenerated = ["Pause Degenerated GC (Mark) 250M->60M(256M)"]
        text = "[0.010s][info][gc] Using Shenandoah\n" + "".join(
            f"[{n + 1}.{step + 1:02}0s][info][gc] GC({n}) {phase} 10.000ms\n"
            for n, phases in enumerate([whole, short, start, degenerated, whole[:-2]])
            for step, phase in enumerate(phases)
        )
        result = self.from_text(text)
        columns = ("name", "start_s", "duration_ms", "before", "after", "outcome")
        self.assertEqual(
            [[row[c] for c in columns] for row in result.table("cycles")],
            [
                ["Concurrent Cycle", "1", "90", str(200 << 20), str(40 << 20), "done"],
                ["Concurrent Cycle", "2", "50", str(200 << 20), str(150 << 20), "done"],
                ["Concurrent Cycle", "3", "", "", "", "aborted"],
                ["Pause Degenerated GC", "4", "10", str(250 << 20), str(60 << 20), "done"],
            ],
        )
        self.assertEqual(result.table("jvms")[0]["cycles"], "4")
