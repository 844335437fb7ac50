"""perf, cachegrind and callgrind profiles, against those tools' own reports."""

import re
import shutil
from collections import Counter

from harness import PROGRAMS, ROOT, Case, line_of, rank_counts


def by_function(result, metric, module=""):
    sums = Counter()
    for row in result.scopes():
        if row["kind"] == "function" and row["module"].endswith(module):
            sums[row["function"]] += int(row[metric])
    return +sums


class Valgrind(Case):
    def profile(self, tool, name, argument, *options):
        if not (self.dir / "calls").exists():
            self.run_tool("gcc", "-g", PROGRAMS / "calls.c", "-o", "calls")
        self.run_tool(
            "valgrind",
            f"--tool={tool}",
            "--cache-sim=yes",
            f"--{tool}-out-file={name}",
            *options,
            "./calls",
            argument,
        )
        return self.dir / name

    def annotated(self, *command):
        """Each function's first event."""
        sums = Counter()
        text = self.run_tool(*command).stdout.split("file:function")[1]
        for count, name in re.findall(r"^ *([\d,]+) +\S*?:(.*?)(?: \[.*\])?$", text, re.M):
            sums["<unknown procedure>" if name == "???" else name] += int(count.replace(",", ""))
        self.assertGreater(len(sums), 50)
        return +sums

    def test_cachegrind(self):
        files = [self.profile("cachegrind", f"rank{rank}.out", rank + 1) for rank in range(3)]
        result = self.analyze(*files, "-M", "stats")
        self.assert_additive(result)
        for event in ("Ir", "D1mr"):
            options = ["--threshold=0", "--auto=no", "--show-percs=no", f"--show={event}"]
            theirs = sum(
                (self.annotated("cg_annotate", *options, file) for file in files), Counter()
            )
            self.assertEqual(by_function(result, event), theirs)
        [row] = [
            r
            for r in result.scopes()
            if r["function"] == "main" and r["line"] == str(line_of(PROGRAMS / "calls.c", "often"))
        ]
        self.assertEqual(row["Ir:process_argmax"], "2")
        for ranks in rank_counts(3, 7):
            self.assert_same(result, self.analyze(*files, "-M", "stats", ranks=ranks))

    def test_callgrind(self):
        for options in ([], ["--dump-instr=yes", "--collect-jumps=yes"]):
            file = self.profile("callgrind", "callgrind.out.1", 1, *options)
            shown = ["--threshold=100", "--auto=no", "--show-percs=no", "--show=Ir"]
            self.assertEqual(
                by_function(self.analyze(file), "Ir"),
                self.annotated("callgrind_annotate", *shown, file),
            )

    def test_damage_is_named(self):
        file = self.profile("cachegrind", "profile", 1)
        clean, lines = self.analyze(file), file.read_text().splitlines()
        file.write_text("\ufeff" + "\r\n".join(lines) + "\r\n\r\n")
        self.assert_same(clean, self.analyze(file))
        file.write_text("\n".join(lines[:-1]))
        self.assert_refused([file], file, "cut short")
        file.write_text("\n".join(lines[:20] + ["7 1 1"] + lines[20:]))
        self.assert_refused([file], f"line {len(lines) + 1}", "add up")
        file.write_text("\n".join(lines[:20] + ["7 1 x"] + lines[20:]))
        self.assert_refused([file], "line 21")


SCRIPT = """\
    7/7     1.000001: PERF_RECORD_COMM exec: app:7/7
    7/7     1.000002: PERF_RECORD_MMAP2 7/7: [0x1000(0x1000) @ 0 fe:00 1 1]: r-xp /no/such app
    7/7     1.000003:        250 cycles:u:            9040             1010
    7/9     1.000004:        100 cycles:u:            9048             1010
    7/7     1.000005: PERF_RECORD_FORK(8:8):(7:7)
    8/8     1.000006:          3 cpu/mem-loads,ldlat=30/P:            9040             1020
    8/8     1.000007: PERF_RECORD_COMM exec: other:8/8
    8/8     1.000008:          5 cycles:u:               0             1020
"""


class PerfText(Case):
    def test_processes_events_and_addresses(self):
        (self.dir / "perf.txt").write_text(SCRIPT)
        result = self.analyze("perf.txt", "--derive", 'twice=2*"cycles:u"')
        self.assert_additive(result)
        self.assertEqual(by_function(result, "cycles:u", "such app"), {"<unknown procedure>": 350})
        self.assertEqual(
            by_function(result, "cycles:u", "<unknown module>"), {"<unknown procedure>": 5}
        )
        self.assertEqual(result.totals()["cpu/mem-loads,ldlat=30/P"], 3)
        self.assertEqual([row["threads"] for row in result.table("processes")], ["2", "1", "1"])
        self.assertEqual(
            [(row["process"], row["address"], row["count"]) for row in result.table("lines")],
            [("0", "0x9040", "2"), ("1", "0x9040", "1")],
        )
        self.assertIn("are sampled", result.summary())
        self.assertNotIn("loads", result.totals())
        self.assert_refused(["perf.txt", "-a", "cache"], "needs a trace")

    def test_a_trace_keeps_its_results_beside_samples(self):
        (self.dir / "perf.txt").write_text(SCRIPT.replace("cycles:u", "instructions"))
        trace = ROOT / "tests/data/drmemtrace/stencil_zip"
        alone, both = self.analyze(trace, "-a", "all"), self.analyze(trace, "perf.txt", "-a", "all")
        for metric in (
            "instructions",
            "loads",
            "d1_read_misses",
            "ll_read_misses",
            "cold_accesses",
        ):
            self.assertEqual(both.totals()[metric], alone.totals()[metric])
        self.assertEqual(both.totals()["instructions_perf"], 355)
        self.assert_same(both, self.analyze(trace, "perf.txt", "-a", "all", ranks=7))

    def test_a_cut_line_is_refused(self):
        (self.dir / "perf.txt").write_text(SCRIPT[:-3])
        self.assert_refused(["perf.txt"], "perf.txt: line 8", "cut short")


class PerfData(Case):
    def setUp(self):
        super().setUp()
        if (
            not shutil.which("perf")
            or self.launch(["perf", "record", "-e", "cpu-clock:u", "true"]).returncode
        ):
            self.skipTest("perf cannot record here")
        self.run_tool(
            "gcc",
            "-O1",
            "-g",
            "-fno-inline",
            "-no-pie",
            ROOT / "tests/benchmark/workloads/stencil.c",
            "-o",
            "app",
        )

    def record_samples(self, name, *options):
        self.run_tool("perf", "record", "-N", "-o", name, *options, "./app", 100, 20)

    def reported(self, name):
        """By event: the period of each of the program's functions."""
        text = self.run_tool(
            "perf",
            "report",
            "-i",
            name,
            "--stdio",
            "--dsos",
            "app",
            "-g",
            "none",
            "--no-children",
            "-F",
            "period,sym",
        ).stdout
        parts = re.split(r"of event '(.*)'", text)
        return {
            event: Counter(
                {name: int(period) for period, name in re.findall(r"(\d+) +\[\.\] (\S+)", rows)}
            )
            for event, rows in zip(parts[1::2], parts[2::2])
        }

    def test_totals_equal_perf_report(self):
        names = ["rank0.data", "rank1.data"]
        self.record_samples(names[0], "-e", "cpu-clock:u,page-faults:u", "-F", "5000", "-d")
        self.record_samples(names[1], "-e", "cpu-clock:u,page-faults:u", "-F", "5000", "-g")
        result = self.analyze(*names, "-a", "all")
        for event in ("cpu-clock:u", "page-faults:u"):
            theirs = sum((self.reported(name)[event] for name in names), Counter())
            self.assertNotEqual(theirs, Counter())
            self.assertEqual(by_function(result, event, "/app"), theirs)
        self.assertGreater(result.totals()["data_samples"], 0)
        self.assertNotEqual(result.table("objects"), [])
        self.assert_same(result, self.analyze(*names, "-a", "all", ranks=3))

        for name in names:
            text = self.run_tool("perf", "script", "-i", name).stdout
            (self.dir / "plain.txt").write_text(text)
            self.assertEqual(
                by_function(self.analyze("plain.txt"), "cpu-clock:u", "/app"),
                self.reported(name)["cpu-clock:u"],
            )

    def test_a_damaged_file_is_refused(self):
        self.record_samples("perf.data", "-e", "cpu-clock:u")
        (self.dir / "perf.data").write_bytes((self.dir / "perf.data").read_bytes()[:150])
        self.assert_refused(["perf.data"], "perf.data: perf cannot read it")
