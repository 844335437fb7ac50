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


def without_stubs(sums):
    """Some versions of perf take the stubs of library calls for a part of _init."""
    return {name: sums[name] for name in sums if name != "_init" and not name.endswith("@plt")}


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

    def test_threads_and_dumps_are_one_process(self):
        self.run_tool("cc", "-O1", "-g", "-pthread", PROGRAMS / "behaviours.c", "-o", "app")
        (self.dir / "out").mkdir()
        self.run_tool(
            "valgrind",
            "--tool=callgrind",
            "--separate-threads=yes",
            "--dump-every-bb=20000",
            "--callgrind-out-file=out/callgrind.out.%p",
            "./app",
            "threads",
        )
        files = sorted((self.dir / "out").iterdir())
        self.assertEqual(files[0].stat().st_size, 0)
        text = "".join(file.read_text() for file in files)
        result = self.analyze("out")
        self.assertEqual(result.totals()["Ir"], sum(map(int, re.findall(r"totals: (\d+)", text))))
        self.assertEqual(
            [int(row["threads"]) for row in result.table("processes")],
            [len(set(re.findall(r"^thread: (\d+)", text, re.M)))],
        )
        self.assertEqual(self.analyze(*files, ranks=3).table("threads"), result.table("threads"))
        for file in files[1:]:
            file.unlink()
        self.assert_refused(["out"], "it is empty")

    def test_totals_are_optional_unless_valgrind_wrote_the_file(self):
        text = "events: Hits\nfl=a.c\nfn=main\n8 30\ncfn=f\ncalls=2 20\n9 570\nfn=f\n21 570\n"
        file = self.dir / "profile"
        for header in ("", "version: 1\ncreator: converter\ncmd: app\nsummary: 601\n"):
            file.write_text(header + text)
            self.assertEqual(by_function(self.analyze(file), "Hits"), {"main": 30, "f": 570})
        for cut in (
            "creator: callgrind-3.19.0\n" + text,
            "cmd: app\n" + text,
            "summary: 700\n" + text,
            text + "totals: 600\npart: 2\n",
            text[:-2],
            text[: text.index("9 570")],
            text[: text.index("21 570")],
        ):
            with self.subTest(cut):
                file.write_text(cut)
                self.assert_refused([file], "cut short")

    def test_a_result_among_the_inputs_is_not_counted(self):
        (self.dir / "in").mkdir()
        (self.dir / "in/profile").write_text("events: Hits\nfl=a.c\nfn=main\n8 30\n")
        shutil.copytree(self.analyze("in", "-f", "callgrind").folder, self.dir / "in/result")
        self.assertEqual(self.analyze("in").totals()["Hits"], 30)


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

CHAINS = """\
worker 2  4100   10.000000:       1000 cycles:
\t            1210 square+0x10 (inlined)
\t            1210 add+0x10 (/opt/app)
\t            1090 main+0x20 (/opt/app)

worker 2  4100   10.001000:        500 cycles:
\t            1310 pack+0x10 (/opt/app)
\t            1090 main+0x20 (/opt/app)

"""

FLAT = """\
        worker 2  4100   10.000000:       1000 cycles:      555500001210 add+0x10 (/opt/app)
        worker 2  4100   10.001000:        500 cycles:      555500001310 pack+0x10 (/opt/app)
"""


class PerfText(Case):
    def from_text(self, text):
        (self.dir / "perf.txt").write_text(text)
        return self.analyze("perf.txt")

    def test_forms_of_the_default_text_agree(self):
        with_lines = CHAINS.replace(" (inlined)", "\n  a.c:4 (inlined)")
        forms = {
            "inlined": CHAINS,
            "spaces": CHAINS.expandtabs(),
            "no indentation": re.sub(r"\t +", "", CHAINS),
            "chains without time": "Run 7 results:\n" + re.sub(r" +10\.\d+:", "", CHAINS),
            "chains with lines": with_lines.replace("app)\n", "app)\n  app[1210]\n"),
            "chains with bytes": CHAINS.replace("\n\n", "\n insn: f2 0f\n"),
            "no time": re.sub(r" +10\.\d+:", "", FLAT),
            "mode": FLAT.replace("4100", "4100 [001] U"),
            "lines": FLAT.replace("\n", "\n  a.c:41\n|41       x += y;\n"),
            "unknown lines": FLAT.replace("\n", "\n  :0\n"),
            "bytes": FLAT.replace("\n", " ilen: 4 insn: f2 0f 58 c8\n"),
            "physical address": FLAT.replace("\n", "        1f3a4040 4K\n"),
            "data source": FLAT.replace("cycles:", "cycles:       1e05080021 |OP N/A|BLK  N/A"),
        }
        for name, text in forms.items():
            with self.subTest(name):
                result = self.from_text(text)
                self.assertEqual(by_function(result, "cycles", "/app"), {"add": 1000, "pack": 500})
                self.assertEqual(result.totals(), {"cycles": 1500, "cycles samples": 2})

    def test_chains_that_name_no_module(self):
        text = CHAINS.replace("pack+0x10 (/opt/app)", "pack+0x10 (inlined)")
        result = self.from_text(text + "app  4100   10.002000:          7 cycles:\n\n")
        self.assertEqual(by_function(result, "cycles", "[unknown]"), {"pack": 500})
        self.assertEqual(result.totals()["cycles"], 1507)

    def test_an_address_before_a_chain_is_the_datas(self):
        result = self.from_text(CHAINS.replace("cycles:", "cycles:             9040"))
        self.assertEqual(by_function(result, "cycles", "/app"), {"add": 1000, "pack": 500})
        [line] = result.table("lines")
        self.assertEqual((line["address"], line["count"]), ("0x9040", "2"))

    def test_cut_chains_are_refused(self):
        last_frames = CHAINS.index("\t            1310")
        for text in (
            CHAINS[:last_frames],
            CHAINS[: CHAINS.index("\t            1210 add")],
            CHAINS[: last_frames + 22],
            CHAINS[:-6].expandtabs(),
            FLAT + "     kworker/0:1    12   10.0\n",
        ):
            with self.subTest(text[-30:]):
                (self.dir / "perf.txt").write_text(text)
                self.assert_refused(["perf.txt"], "cut short")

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
            self.assertEqual(
                without_stubs(by_function(result, event, "/app")), without_stubs(theirs)
            )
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

    def test_a_folder_and_a_recording_without_times(self):
        for name in ("threads", "per-thread"):
            with self.subTest(name):
                self.record_samples(name, f"--{name}", "-e", "page-faults:u", "-c", "1")
                listed = self.run_tool("perf", "script", "-i", name, "-F", "ip").stdout.split()
                self.assertEqual(self.analyze(name).totals()["page-faults:u samples"], len(listed))

    def test_a_damaged_file_is_refused(self):
        self.record_samples("perf.data", "-e", "cpu-clock:u")
        (self.dir / "perf.data").write_bytes((self.dir / "perf.data").read_bytes()[:150])
        self.assert_refused(["perf.data"], "perf.data: perf cannot read it")
