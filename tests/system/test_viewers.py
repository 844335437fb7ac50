"""The files for hpcviewer, Hatchet and KCachegrind."""
# Labels: quick
import csv
import os
import re
import unittest
import xml.etree.ElementTree as ElementTree
from collections import Counter

import yaml
from databases import Database, read_metric_db
from examples import ALL_FORMATS, HOSTILE, WithExamples
from harness import TRACES, needs_features

HATCHET = """
import sys, hatchet
frame = hatchet.GraphFrame.from_hpctoolkit(sys.argv[1])
name = sys.argv[2] + (" (inc)" if sys.argv[1].endswith("v4") else " (I)")
print(sum(frame.dataframe.loc[root, name].sum() for root in frame.graph.roots))
"""


class Viewers(WithExamples):
    def check(self, result, metric):
        """`metric` is additive."""
        scopes, threads = result.scopes(), result.table("threads")
        total = int(scopes[0][metric])
        self.assertGreater(total, 0)
        self.assert_valid_xml(result.folder / "experiment.xml", "experiment.xsd")
        by_thread = {(int(row["process"]), int(row["thread"])): int(row[metric]) for row in threads}
        self.assertEqual(sum(by_thread.values()), total)
        for owner, values in read_metric_db(result.folder).items():
            self.assertEqual(values[f"{metric} (I)"], by_thread.get(owner, 0))
            self.assertEqual(values[f"{metric} (E)"], by_thread.get(owner, 0))

        database = Database(result.folder / "v4")
        for name, value in database.totals(0).items():
            if scopes[0][name]:
                self.assertEqual(value, int(scopes[0][name]), name)
        self.assertEqual(
            [database.totals(1 + i)[metric] for i in range(len(threads))], list(by_thread.values())
        )
        self.assertEqual(sum(database.exclusive_by_function(metric).values()), total)
        columns = yaml.safe_load(result.text("v4/metrics/default.yaml"))
        self.assertEqual({entry["metric"] for entry in columns["inputs"]}, set(database.metrics))
        self.assertTrue(all(root["description"] for root in columns["roots"]))

        listing = self.annotate(result, f"--show={metric}")
        self.assertRegex(listing, rf"(?m)^ *{total:,} \(100.0%\) +PROGRAM TOTALS")
        functions = re.findall(r"(?m)^ *([\d,]+) \(.*%\) +\S.*:", listing)
        self.assertEqual(sum(int(count.replace(",", "")) for count in functions), total)
        return database, columns

    def annotate(self, result, *options):
        file = result.folder / "callgrind.out.hpcmem"
        run = self.run_tool("callgrind_annotate", "--threshold=100", "--auto=no", *options, file)
        self.assertEqual(run.stderr, "")
        return run.stdout

    def test_threaded_trace_with_contexts(self):
        result = self.trace_result()
        _, columns = self.check(result, "stores")
        [ratio] = [root for root in columns["roots"] if root["name"] == "d1_miss_ratio"]
        self.assertEqual(list(ratio["variants"]["Sum"]["formula"]["inclusive"]["standard"]), ["/"])
        [worker] = [row for row in result.table("inclusive") if "count_events" in row["function"]]
        inclusive = self.annotate(result, "--show=stores", "--inclusive=yes")
        self.assertRegex(inclusive, rf"(?m)^ *{int(worker['stores']):,} .*:count_events")

    def test_flat_trace_with_inlined_code(self):
        result = self.analyze(*ALL_FORMATS, TRACES / "falseshare_zip", "-I", TRACES / "bin")
        database, _ = self.check(result, "loads")
        expected = Counter()
        for row in result.scopes():
            expected[row["function"]] += int(row["loads"]) if row["kind"] == "line" else 0
        self.assertEqual(+database.exclusive_by_function("loads"), +expected)

    def test_lines_included_into_a_function(self):
        """Their file's name sorts before that of the function's own."""
        (self.dir / "body.inc").write_text("cell = 1;\n")
        (self.dir / "main.c").write_text(
            'int cell;\nint main(void)\n{\n#include "body.inc"\ncell = 2;\n}\n'
        )
        self.hpcmem("cc", "cc", "-g", "-o", "program", "main.c")
        result = self.analyze(*ALL_FORMATS, self.record("./program"))
        self.check(result, "stores")
        lines = [row for row in result.scopes() if row["kind"] == "line" and row["stores"] == "1"]
        lines = [row for row in lines if row["function"] == "main"]
        self.assertEqual([row["line"] for row in lines], ["1", "3", "5"])

    @needs_features("gcov")
    def test_gcov_sets(self):
        self.check(self.gcov_result(), "executions")

    @needs_features("jvm")
    def test_gc_fleet(self):
        self.check(self.gc_result(), "pause_ns")

    def test_uneven_threads_are_padded_and_too_many_summed(self):
        rows = "kind,address,size,process,thread\n"
        (self.dir / "few.csv").write_text(rows + "R,0x10,8,1,1\nR,0x10,8,2,1\nW,0x20,8,2,2\n")
        self.assertEqual(len(read_metric_db(self.analyze("few.csv").folder)), 4)
        (self.dir / "many.csv").write_text(rows + "".join(f"R,0x10,8,1,{i}\n" for i in range(501)))
        for options in ([], ["-M", "stats"]):
            summed = read_metric_db(self.analyze(*options, "many.csv").folder)
            self.assertEqual([values["loads (I)"] for values in summed.values()], [501])

    def test_hostile_text_stays_text(self):
        result = self.hostile_result()
        shown = HOSTILE[:-2] + "\ufffd\ufffd"
        document = ElementTree.parse(result.folder / "experiment.xml")
        self.assertIn(shown, [row.get("n") for row in document.iter("Procedure")])
        self.assertEqual(result.scopes()[-1]["function"], "'" + shown)
        self.assertIn(shown, result.text("experiment.txt"))
        database, _ = self.check(result, "cost")
        self.assertEqual(list(database.functions.values()), [HOSTILE[:-2] + "%01%E9"])
        self.assertIn(shown, self.annotate(result))
        self.assertEqual(result.text("report.html").count("</script>"), 2)

        table = (self.dir / "costs.csv").read_bytes()
        (self.dir / "costs.csv").write_bytes(table.replace(b",7\n", b",9\n"))
        changes = self.hpcmem("diff", "--csv", result.folder, self.analyze("costs.csv").folder)
        self.assertEqual(
            list(csv.DictReader(changes.stdout.splitlines()))[1]["function"], "'" + shown
        )

    @unittest.skipUnless("HATCHET_PYTHON" in os.environ, "HATCHET_PYTHON is not set")
    @needs_features("gcov", "jvm")
    def test_hatchet(self):
        for result, metric in [
            (self.trace_result(), "stores"),
            (self.gcov_result(), "executions"),
            (self.gc_result(), "pause_ns"),
        ]:
            for folder in (result.folder, result.folder / "v4"):
                with self.subTest(metric=metric, folder=folder.name):
                    run = self.run_tool(os.environ["HATCHET_PYTHON"], "-c", HATCHET, folder, metric)
                    self.assertEqual(float(run.stdout.split()[-1]), int(result.scopes()[0][metric]))
