"""Sampled call paths: against hpcprof, perf report and a naive model, and across rank counts."""

import os
import random
import re
import shutil
import unittest
import xml.etree.ElementTree as ElementTree
from collections import Counter
from decimal import Decimal

from databases import Database, read_metric_db
from examples import ALL_FORMATS
from harness import PROGRAMS, TRACES, Case, line_of, number, reference_data
from hpcrun import MAIN, PRIMARY, Metric, Reference, Thread

TIME = "CPUTIME (sec)"
METRICS = [Metric(TIME, True), Metric("twice", True, formula="2*#0"), Metric("events", False, 1000)]
FUNCTIONS = 12


def read_folded(result):
    lines = (line.rpartition(" ") for line in result.text("stacks.folded").splitlines())
    return {stack: number(value) for stack, _, value in lines}


def inclusive(result, metric):
    sums = Counter()
    for row in result.table("inclusive"):
        sums[row["function"].rpartition(" (")[0]] += number(row[metric])
    return +sums


def inclusive_in_xml(result):
    """Of the first metric: by function, inlined ones too, and by loop."""
    document = ElementTree.parse(result.folder / "experiment.xml")
    names = {
        row.get("i"): row.get("n") for tag in ("File", "Procedure") for row in document.iter(tag)
    }
    functions, loops = Counter(), Counter()

    def visit(node, around):
        key = None
        if node.tag in ("PF", "Pr") and names[node.get("n")] not in ("", "<inline>"):
            key, sums = names[node.get("n")], functions
        elif node.tag == "L":
            key, sums = (os.path.basename(names[node.get("f")]), int(node.get("l"))), loops
        if key and key not in around:
            sums[key] += sum(Decimal(value.get("v")) for value in node.findall("M[@n='0']"))
        for child in node:
            visit(child, around | {key})

    visit(document.find(".//SecCallPathProfileData"), frozenset())
    return functions, loops


class Measurements(Case):
    """Function n lies at 0x1000 * n. The second half of its code is a loop."""

    def setUp(self):
        super().setUp()
        self.folder = self.dir / "measurements"
        (self.folder / "structs").mkdir(parents=True)
        functions = "".join(
            f'<P n="f{n}" l="{10 * n}" v="{{[0x{n:x}000-0x{n:x}001)}}">'
            f'<S l="{10 * n}" v="{{[0x{n:x}000-0x{n:x}010)}}"/>'
            f'<L l="{10 * n + 1}" v="{{[0x{n:x}010-0x{n:x}011)}}">'
            f'<S l="{10 * n + 2}" v="{{[0x{n:x}010-0x{n:x}020)}}"/></L></P>'
            for n in range(1, FUNCTIONS + 1)
        )
        (self.folder / "structs/app.hpcstruct").write_text(
            f'<HPCToolkitStructure version="4.9"><LM n="/opt/app"><F n="a.c">{functions}'
            "</F></LM></HPCToolkitStructure>"
        )
        self.stacks, self.loops, self.threads = Counter(), Counter(), {}

    def add_thread(self, generator, rank, thread_number, nodes=60):
        thread = Thread(rank, thread_number, ["/opt/unused", "/opt/app"], METRICS)
        ids = generator.sample(range(1, 1 << 31), nodes)
        thread.nodes = [(ids[0], 0, 0, PRIMARY, 1), (ids[1], ids[0], 0, MAIN, 1)]
        paths = {ids[1]: ()}
        for id in ids[2:]:
            parent = generator.choice(list(paths))
            frame = (generator.randint(1, FUNCTIONS), generator.randrange(0x20))
            paths[id] = paths[parent] + (frame,)
            thread.nodes.append((id, parent, 2, 0x1000 * frame[0] + frame[1], 1))
        self.threads[rank, thread_number] = 0
        for id in generator.sample(ids[2:], nodes // 2):
            seconds = Decimal(generator.randrange(1, 10**7)) / 10**6
            thread.values[id] = {0: float(seconds), 2: 3}
            self.stacks[";".join(["<program root>"] + [f"f{n}" for n, _ in paths[id]])] += seconds
            self.loops.update({("a.c", 10 * n + 1): seconds for n, at in paths[id] if at >= 0x10})
            self.threads[rank, thread_number] += seconds
        return thread.write(self.folder)

    def add_threads(self, ranks, threads, **options):
        generator = random.Random(ranks)
        return [
            self.add_thread(generator, r, t, **options)
            for r in range(ranks)
            for t in range(threads)
        ]

    def test_against_a_naive_model(self):
        self.add_threads(3, 3)
        result = self.analyze(*ALL_FORMATS, "-M", "stats", self.folder)
        total = sum(self.threads.values())
        self.assertEqual(result.totals(), {TIME: total, "events": 9 * 30 * 3000})
        self.assertEqual(read_folded(result), self.stacks)
        self.assertEqual(inclusive_in_xml(result)[1], self.loops)
        expected = Counter()
        for stack, seconds in self.stacks.items():
            expected.update(dict.fromkeys(stack.split(";"), seconds))
        self.assertEqual(inclusive(result, TIME), expected)
        self.assertEqual([row["rank"] for row in result.table("processes")], ["0", "1", "2"])
        self.assertEqual(
            [number(row[TIME]) for row in result.table("threads")], list(self.threads.values())
        )
        program = result.scopes()[0]
        self.assertEqual(number(program[f"{TIME}:thread_max"]), max(self.threads.values()))
        self.assertAlmostEqual(float(program[f"{TIME}:process_mean"]), float(total / 3))
        self.assert_additive(result)
        self.assert_valid_xml(result.folder / "experiment.xml", "experiment.xsd")
        self.assertEqual(Database(result.folder / "v4").totals(0)[TIME], float(total))
        self.assertEqual(
            {
                owner: values[f"{TIME} (I)"]
                for owner, values in read_metric_db(result.folder).items()
            },
            {owner: float(seconds) for owner, seconds in self.threads.items()},
        )
        self.assertIn(f"summary: {total * 10**9:.0f} ", result.text("callgrind.out.hpcmem"))

        self.assert_same(result, self.analyze(*ALL_FORMATS, "-M", "stats", self.folder, ranks=7))
        for again in (self.import_store(self.folder), result.folder / "profile.h5"):
            self.assertEqual(read_folded(self.analyze("-f", "folded", again)), self.stacks)

    def test_more_threads_than_are_kept_apart(self):
        self.add_threads(10, 7, nodes=12)
        result = self.analyze(*ALL_FORMATS, self.folder)
        self.assertEqual(read_folded(result), self.stacks)
        self.assert_same(result, self.analyze(*ALL_FORMATS, self.folder, ranks=3))

    def test_gpu_code_stays_flat_and_an_idle_thread_counts(self):
        kernel = int.from_bytes(b"GPUKernl", "big")
        nodes = [
            (1, 0, 0, PRIMARY, 1),
            (2, 1, 1, 0x1000, 1),
            (3, 2, 0, kernel, 1),
            (4, 3, 2, 0x80, 0),
        ]
        modules = ["/opt/app", "gpubins/k.gpubin"]
        Thread(0, 0, modules, METRICS, nodes, {3: {0: 0.5}, 4: {0: 1.25}}).write(self.folder)
        idle = Thread(0, 500, modules, METRICS, nodes).write(self.folder)
        (self.folder / "kernel_symbols").mkdir()
        (self.folder / "kernel_symbols/vmlinux").write_bytes(b"\xfd7zXZ\0" + bytes(64))
        result = self.analyze("-f", "folded", self.folder)
        self.assertEqual(
            read_folded(result),
            {"f1;<gpu kernel>": 0.5, "f1;<gpu kernel>;<unknown procedure>": 1.25},
        )
        self.assertIn("2 threads", result.summary())
        self.assertIn("GPU code were not unwound", result.summary())
        self.assert_refused([idle], "no samples")

    def test_the_kernels_of_all_hosts_are_system_code(self):
        nodes = [(1, 0, 0, PRIMARY, 1), (2, 1, 1, 0x1000, 1), (3, 2, 2, 8, 1), (4, 3, 2, 16, 1)]
        for rank in range(2):
            modules = ["/opt/app", f"kernel_symbols/vmlinux.7f010{rank}"]
            values = {2: {0: 0.25}, 3: {0: 0.25}, 4: {0: 0.5}}
            Thread(rank, 0, modules, METRICS, nodes, values).write(self.folder)
        result = self.analyze("-f", "folded", self.folder)
        self.assertEqual(read_folded(result), {"f1": 0.5, "f1;<kernel>": 1.5})
        self.assertIn("system 75.0%", result.summary())
        self.assertNotIn("cannot find", result.summary())

    def test_damage_is_named_or_left_out(self):
        damaged = self.add_threads(2, 1)[1]
        whole = damaged.read_bytes()
        for content, cause in [
            (b"", "it is empty"),
            (whole[:10], "its start is not"),
            (whole[:-1], "cut short"),
            (whole.replace(b"04.00", b"02.00"), "not version 4.0"),
            (whole[:400] + whole[419:], "damage"),
        ]:
            with self.subTest(cause):
                damaged.write_bytes(content)
                self.assert_refused([self.folder], damaged, cause)
        damaged.write_bytes(whole[:1000])
        result = self.analyze("--keep-going", self.folder, ranks=2)
        self.assertEqual(result.totals()[TIME], self.threads[0, 0])
        self.assertIn(damaged.name, result.summary())

    def test_a_structure_file_serves_only_its_own_module(self):
        self.add_threads(1, 1)
        structure = self.folder / "structs/app.hpcstruct"
        whole = structure.read_text()
        structure.write_text(whole.replace("/opt/app", "/other/app"))
        self.assertIn("cannot find app", self.analyze(self.folder).summary())
        structure.write_text(whole[:300])
        self.assert_refused([self.folder], structure, ranks=2)

    def test_diff_compares_fractions(self):
        self.add_threads(1, 1)
        before = self.analyze(self.folder)
        self.add_thread(random.Random(5), 1, 0)
        changes = self.hpcmem("diff", "--csv", before.folder, self.analyze(self.folder).folder)
        self.assertIn(f",{self.threads[1, 0].normalize()}\n", changes.stdout)
        self.assertIn("\nloop,", changes.stdout)

    def test_diff_of_fractions_has_no_residue(self):
        def analyze(*rows):
            (self.dir / "t.csv").write_text("\n".join(["file,line,function,s", *rows]))
            return self.analyze("t.csv").folder

        # Clones add up to their function.
        clones = [f"a.c,{n},f.part.{n},0.1" for n in range(1, 11)]
        old = analyze(*clones, "a.c,20,g,12345.5")
        new = analyze("a.c,1,f,1", "a.c,20,g,12345.500001")
        rows = self.hpcmem("diff", "--csv", old, new).stdout.splitlines()[1:]
        self.assertEqual([row.split(",")[3] for row in rows], ["", "g"])
        self.assertEqual([row.split(",")[-1] for row in rows], ["1e-06", "1e-06"])
        self.assertIn("12,346", self.hpcmem("diff", old, new).stdout)

    def test_against_hpcprof(self):
        data = reference_data() / "hpctoolkit"
        for run, database in [
            ("measurements/small.m", "v4-small"),
            ("measurements/loops-cputime-t.m", "measurements/loops-cputime-t.d"),
        ]:
            with self.subTest(run):
                theirs, result = Reference(data / database), self.analyze(data / run)
                functions, loops = inclusive_in_xml(result)

                def rounded(sums):
                    return {key: round(float(value), 6) for key, value in sums.items() if value}

                self.assertEqual(float(result.totals()[TIME]), round(theirs.total, 6))
                self.assertEqual(rounded(loops), rounded(theirs.loops))
                named = {name.partition(" [")[0]: cost for name, cost in theirs.functions.items()}
                for name in ("<program root>", "<thread root>", "<unknown procedure>"):
                    del functions[name]
                self.assertEqual(rounded(functions), rounded(named))


STACKS = "main;solve;dot 12\nmain;solve 3\nmain;io_[i];write_[k] 0.5\nmain;solve;dot 1\n"


class Folded(Case):
    def from_text(self, text, *options):
        (self.dir / "stacks.txt").write_text(text, newline="")
        return self.analyze("-f", "csv,folded", "stacks.txt", *options)

    def test_round_trip(self):
        result = self.from_text(STACKS)
        expected = {"main;solve": 3, "main;solve;dot": 13, "main;io_[i];write": Decimal("0.5")}
        self.assertEqual(read_folded(result), expected)
        self.assertEqual(inclusive(result, "samples")["solve"], 16)
        self.assertIn("system 3.0%", result.summary())
        for text in (
            result.text("stacks.folded"),
            "\ufeffMy profile\n\n" + STACKS.replace("\n", " \r\n"),
            STACKS.replace(" ", "\t").rstrip(),
        ):
            self.assertEqual(read_folded(self.from_text(text)), expected)

    def test_what_is_unclear_is_refused(self):
        for text, cause in [
            (STACKS + "main;sol", "line 5: cut short"),
            ("Run of May 7\n" + STACKS, "title"),
            ("main;solve 10 20\nmain;io 0 5\n", "two counts"),
        ]:
            (self.dir / "stacks.txt").write_text(text)
            self.assert_refused(["stacks.txt"], cause)

    def test_beside_a_trace(self):
        trace = TRACES / "stencil_zip"
        both = self.from_text(STACKS, trace, "--sort", "samples")
        self.assertEqual(both.totals()["loads"], self.analyze(trace).totals()["loads"])
        self.assertEqual(read_folded(both)["main;solve;dot"], 13)


CHAINS = """\
app 7/7 1.0: PERF_RECORD_MMAP2 7/7: [0x5000(0x1000) @ 0x1000 fe:00 1 1]: r-xp /no/app
app 7/7 1.1: 100 cycles:
\tffffffff81000010 clear_page+0x10 ([kernel.kallsyms])
\t            1210 square+0x10 (inlined)
\t            1210 add+0x10 (/no/app)
\t            1090 main+0x20 (/no/app)

"""


class Perf(Case):
    def test_names_serve_where_the_binary_is_missing(self):
        for text in (CHAINS, CHAINS.partition("\n")[2], CHAINS.replace("  1210", "  5210")):
            (self.dir / "perf.txt").write_text(text)
            result = self.analyze("-f", "folded", "perf.txt")
            self.assertEqual(read_folded(result), {"main;add;square_[i];clear_page": 100})

    def children(self, file):
        """By module and symbol: the samples that `perf report --children` counts."""
        options = "--children --no-inline --stdio -g none -t | -F overhead_children,dso,sym"
        text = self.run_tool("perf", "report", "-i", file, *options.split()).stdout
        listed = self.run_tool("perf", "script", "-i", file, "-F", "period").stdout.split()
        rows = re.findall(r"(?m)^ *([\d.]+)% *\| *(\S+) *\|\[.\] (\S+)", text)
        return Counter(
            {(dso, name): round(float(share) * len(listed) / 100) for share, dso, name in rows}
        )

    @unittest.skipUnless(shutil.which("perf"), "perf is not installed")
    def test_against_perf_report(self):
        if self.launch(["perf", "record", "-e", "cpu-clock", "true"]).returncode:
            self.skipTest("perf cannot record here")
        source = PROGRAMS / "sampled.c"
        self.run_tool("mpicc", "-O2", "-g", "-fno-omit-frame-pointer", source, "-o", "app")
        for chains in ("fp", "dwarf"):
            with self.subTest(chains):
                record = f"perf record -N -e cpu-clock -c 1000000 --call-graph {chains}"
                record += f" -o {chains}$$.data ./app"
                self.run_tool("mpirun", "-n", 2, "sh", "-c", record)
                files = sorted(self.dir.glob(f"{chains}*.data"))
                theirs = sum(map(self.children, files), Counter())
                result = self.analyze(*ALL_FORMATS, *files)
                ours = inclusive(result, "cpu-clock samples")
                compared = {
                    name: samples
                    for (module, name), samples in theirs.items()
                    if module in ("app", "[kernel.kallsyms]")
                    and re.fullmatch(r"(?!_init$)[_a-z]\w+", name)
                }
                self.assertLessEqual({"main", "descend", "sum_squares"}, set(compared))
                self.assertEqual({name: ours[name] for name in compared}, compared)

                # The call is the last thing on its line, so its return address is on the next.
                callers = {
                    row["called_at"]
                    for row in result.table("callers")
                    if "descend" in row["function"]
                }
                self.assertIn(
                    f"sampled.c:{line_of(source, 'call')} in step, inlined in main", callers
                )
                self.assertIn(("sampled.c", line_of(source, "loop")), inclusive_in_xml(result)[1])
                self.assertTrue(any("step_[i];descend;" in stack for stack in read_folded(result)))
                self.assert_same(result, self.analyze(*ALL_FORMATS, *files, ranks=3))
