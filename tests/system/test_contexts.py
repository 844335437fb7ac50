"""Calling contexts and focus: against callgrind, against the source, and across rank counts."""

# Labels: quick
import re
import xml.etree.ElementTree as ElementTree
from collections import Counter

from examples import ALL_FORMATS
from harness import PROGRAMS, TRACES, Case, line_of, needs_dynamorio, rank_counts

DETOURS = PROGRAMS / "detours.c"


def bare(label):
    return re.match(r"[^ (.]*", label)[0]


def paths_to(result, function, metric):
    """Each context of a function, as the names on its path from main."""
    rows = {row["context"]: row for row in result.table("contexts")}
    found = {}
    for row in rows.values():
        names, at = [], row
        while at and "main" not in names:
            names.insert(0, bare(at["function"]))
            at = rows.get(at["parent"])
        if names[-1] == function:
            found[tuple(names)] = found.get(tuple(names), 0) + int(row[metric])
    return found


def count_calls(result):
    """By callee, in the file for KCachegrind."""
    text = result.text("callgrind.out.hpcmem")
    names = dict(re.findall(r"(?m)^c?fn=\((\d+)\) (.*)", text))
    counts = Counter()
    for callee, calls in re.findall(r"(?m)^cfn=\((\d+)\).*\ncalls=(\d+)", text):
        counts[names[callee]] += int(calls)
    return counts


class Contexts(Case):
    def assert_tree_adds_up(self, result):
        """Statements hold all the cost, and every other node the sum of its children."""
        self.assert_valid_xml(result.folder / "experiment.xml", "experiment.xsd")
        document = ElementTree.parse(result.folder / "experiment.xml")
        [loads] = [m.get("i") for m in document.iter("Metric") if m.get("n") == "loads (I)"]

        def value(node):
            return sum(int(m.get("v")) for m in node.findall("M") if m.get("n") == loads)

        root = document.find(".//SecCallPathProfileData")
        self.assertEqual(value(root), result.totals()["loads"])
        for node in root.iter():
            if node.tag not in ("M", "S"):
                self.assertEqual(value(node), sum(value(child) for child in node))

    def check_detours(self, store, rounds):
        result = self.analyze(store)
        paths = paths_to(result, "work", "accesses")
        own = {"main", "passes_twice", "passes_on", "catches_jump", "jumps_out", "is_signalled"}
        own |= {"handles_signal", "work"}
        self.assertEqual(
            sorted(tuple(name for name in path if name in own) for path in paths),
            [
                ("main", "catches_jump", "work"),
                ("main", "is_signalled", "handles_signal", "work"),
                ("main", "is_signalled", "work"),
                ("main", "passes_twice", "passes_on", "work"),
            ],
        )
        self.assertLessEqual(set(paths.values()), {100 * rounds, 101 * rounds})
        self.assertEqual(
            list(paths_to(result, "jumps_out", "accesses")), [("main", "catches_jump", "jumps_out")]
        )
        self.assert_tree_adds_up(result)
        for ranks in rank_counts(3, 7):
            self.assert_same(result, self.analyze(store, ranks=ranks))
        return result

    def check_tracer(self, tracer):
        self.run_tool("gcc", "-O2", "-g", DETOURS, "-o", "program")
        result = self.check_detours(self.record_with(tracer, "./program", 3000), 3000)
        copy = f"detours.c:{line_of(DETOURS, 'copy')} in copies"
        self.assertIn(copy, [row["called_at"] for row in result.table("library_calls")])

    def test_detours(self):
        self.check_tracer("hpcmem")

    @needs_dynamorio
    def test_detours_under_drmemtrace(self):
        self.check_tracer("drmemtrace")

    def callgrind_inclusive(self, source, *command):
        self.run_tool(
            "valgrind",
            "--tool=callgrind",
            "--callgrind-out-file=calls.out",
            "--separate-recs=2",
            *command,
        )
        text = self.run_tool(
            "callgrind_annotate", "--inclusive=yes", "--threshold=100", "--auto=no", "calls.out"
        ).stdout
        rows = re.findall(rf"^ *([\d,]+) \(.*{source.name}:(\w+) \[", text, re.MULTILINE)
        return {name: int(count.replace(",", "")) for count, name in rows}

    def test_inclusive_instructions_against_callgrind(self):
        for source, arguments in [
            (PROGRAMS / "recursion.c", [24]),
            (PROGRAMS / "calls.c", [500]),
            (PROGRAMS.parent / "benchmark/workloads/spmv.c", [20000, 3]),
        ]:
            with self.subTest(source.name):
                self.run_tool("gcc", "-O1", "-g", "-fno-inline", "-Wl,-z,now", source, "-o", "p")
                expected = self.callgrind_inclusive(source, "./p", *arguments)
                store = self.record("./p", *arguments)
                result = self.analyze(store)
                found = {bare(r["function"]): r["instructions"] for r in result.table("inclusive")}
                self.assertGreaterEqual(len(expected), 2)
                for name, count in expected.items():
                    self.assertAlmostEqual(int(found[name]), count, delta=count / 100, msg=name)
                for ranks in rank_counts(3, 7):
                    self.assert_same(result, self.analyze(store, ranks=ranks))

    def test_recursion_is_folded_and_counted_once(self):
        self.hpcmem("cc", "gcc", "-O1", "-fno-inline", "-g", PROGRAMS / "recursion.c", "-o", "p")
        run = self.hpcmem("record", "-o", "store", "./p", 26)
        calls = int(run.stdout.split()[2])
        result = self.analyze("store", *ALL_FORMATS)
        self.assertEqual(count_calls(result)["fibonacci"], calls)
        self.assertEqual(count_calls(result)["descend_odd"], 2600)
        stores = {bare(row["function"]): int(row["stores"]) for row in result.table("inclusive")}
        own = {
            row["function"]: int(row["stores"])
            for row in result.scopes()
            if row["kind"] == "function"
        }
        self.assertEqual(stores["fibonacci"], own["fibonacci"])
        descents = own["descend_even"] + own["descend_odd"]
        self.assertTrue(descents < stores["descend_odd"] < stores["descend_even"] < stores["main"])
        recursive = [row for row in result.table("contexts") if "recursion.c" in row["function"]]
        self.assertLess(len(recursive), 25)
        self.assertIn("from recursion.c:", result.text("experiment.txt").split("Top-down")[1])
        self.assert_tree_adds_up(result)
        for ranks in rank_counts(3, 7):
            self.assert_same(result, self.analyze("store", *ALL_FORMATS, ranks=ranks))
        part = self.analyze(
            "store", *ALL_FORMATS, "--start-at", "descend_odd", "--stop-at", "sort_keys"
        )
        self.assertEqual(count_calls(part)["descend_odd"], 2600)
        self.assertLess(count_calls(part)["fibonacci"], calls / 2)

    def test_stored_traces(self):
        """Contexts change no total, whichever rank a slice's first stack comes from."""
        for trace in sorted(path for path in TRACES.iterdir() if "_" in path.name):
            flat = self.analyze(trace)
            if "skipped" in flat.summary():
                continue
            with self.subTest(trace.name):
                arguments = ["-a", "histogram,regions,cache,contexts", trace]
                result = self.analyze(*arguments)
                self.assertEqual(result.totals(), flat.totals())
                self.assert_tree_adds_up(result)
                self.assert_same(result, self.analyze(*arguments, ranks=7))

    def test_a_trace_without_calls_is_refused(self):
        (self.dir / "log").write_text("I  00401000,4\n L 00601000,8\n")
        self.assert_refused(["-a", "contexts", "log"], "needs calls and returns")


class Focus(Case):
    def test_users_rules(self):
        self.hpcmem("cc", "gcc", "-O1", "-fno-inline", "-g", DETOURS, "-o", "program")
        store = self.record("./program", 10)
        whole = self.analyze(store)
        self.assertRegex(whole.summary(), "The worst loop, detours.c:[-0-9]+ in work")
        result = self.analyze("--category", "mpi=wor?", store)
        self.assertEqual(result.totals(), whole.totals())
        costs = {row["category"]: int(row["accesses"]) for row in result.table("categories")}
        self.assertEqual(costs["MPI"], 4040)
        self.assertEqual(sum(costs.values()), whole.totals()["loads"] + whole.totals()["stores"])
        self.assertNotIn("in work", result.summary())
        calls = [row for row in result.table("library_calls") if row["function"].startswith("work")]
        self.assertEqual([row["accesses"] for row in calls], ["1010"] * 4)
        self.assert_refused(["--category", "io=libhdf5*", store], "KIND=PATTERN", status=2)
