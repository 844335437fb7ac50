"""Lackey logs, and `hpcmem record`."""
import gzip
import shutil

import traces
from harness import HPCMEM, PROGRAMS, Case

THREAD = traces.random_thread(1, 20000, kinds="LSM")
LOG = traces.lackey_log(traces.lackey_lines(THREAD))


class Logs(Case):
    def lines_from(self, content):
        (self.dir / "log").write_bytes(content)
        return self.analyze("log", "--top", "all").table("lines")

    def test_forms_of_a_log_agree(self):
        expected = self.lines_from(LOG.encode())
        forms = {
            "gzip": gzip.compress(LOG.encode()),
            "windows": ("\ufeff" + LOG.replace("\n", "\r\n")).encode(),
            "bare": traces.lackey_lines(THREAD).upper().strip().encode(),
            "mixed": LOG.replace("\n S", "\n\nI am output\n0x30a: [0]={\n S").encode(),
            "joined": LOG.replace("\nI", "\n5%\rI").replace("\n L", "\nI say, 1 L").encode(),
            "joined message": LOG.replace("\n==", "\n-- done ==").encode(),
            "no counts": (LOG[: LOG.index("==77==   guest")] + "==77== \n").encode(),
            "long line": LOG.replace("\n", "\n" + "x" * 300000 + "\n", 1).encode(),
        }
        for name, content in forms.items():
            with self.subTest(name):
                self.assertTrue(self.lines_from(content) == expected)
        for ranks in (1, 2):
            piped = self.analyze("-", "--top", "all", input=LOG, ranks=ranks)
            self.assertTrue(piped.table("lines") == expected)

    def test_damage_is_named(self):
        lines = LOG.splitlines(keepends=True)
        cases = [
            ("".join(lines[:50]), "cut short at line 50"),
            ("".join(lines[:5] + ["==77== \n"] + lines[5:50]), "cut short at line 51"),
            ("".join(lines[:50]) + "==77== ", "cut short at line 51"),
            ("".join(lines[:50]) + "==77== Counted 1 call to main()\n==77== \n", "cut short"),
            ("".join(lines[:5] + ["I  0040I  00401000,4\n"] + lines[5:]), "line 6"),
            ("".join(lines[:5] + lines[50:]), "the summary at its end counts"),
            ("".join(lines[:5] + [" L 12zz,8\n"] + lines[5:]), "line 6"),
            ("".join(lines[:5] + ["I  1000,1\n"] + lines[5:]), "the summary at its end counts"),
            ("".join(lines[:5] + ["==78== child\n"] + lines[5:]), "77 and 78 share this log"),
            (lines[0] + "==77== Valgrind: debuginfo reader: Possibly corrupted\n", "-gdwarf-4"),
            (traces.lackey_log(""), "--trace-mem=yes"),
        ]
        for content, phrase in cases:
            (self.dir / "log").write_text(content)
            self.assert_refused(["log"], "log: ", phrase)
        (self.dir / "log").write_text(LOG, encoding="utf-16")
        self.assert_refused(["log"], "UTF-16")

    def test_a_reused_slot_is_a_new_thread(self):
        def turn(slot, reason, instructions):
            return (
                f"--77--   SCHED[{slot}]:  acquired lock ({reason})\n" + "I  10,1\n" * instructions
            )

        new = "thread_wrapper(starting new thread)"
        body = (
            turn(1, new, 1) + turn(2, new, 2) + turn(1, "x", 4) + turn(2, new, 8) + turn(2, "x", 8)
        )
        (self.dir / "log").write_text(traces.lackey_log(body))
        self.assertEqual(
            [row["instructions"] for row in self.analyze("log").table("threads")], ["5", "2", "16"]
        )


class Recording(Case):
    def setUp(self):
        super().setUp()
        self.run_tool("cc", "-O1", "-g", "-pthread", PROGRAMS / "behaviours.c", "-o", "app")

    def stores_in(self, result, function):
        return sum(
            int(row["stores"])
            for row in result.scopes()
            if row["kind"] == "loop" and row["function"] == function
        )

    def test_threads(self):
        result = self.analyze(self.record_with("lackey", "./app", "threads"), "-M", "stats")
        self.assertEqual(len(result.table("threads")), 3)
        [loop] = [
            row for row in result.scopes() if (row["kind"], row["function"]) == ("loop", "work")
        ]
        self.assertEqual(
            [
                loop[f"stores{suffix}"]
                for suffix in ("", ":thread_min", ":thread_max", ":thread_mean", ":thread_argmax")
            ],
            ["3000", "1000", "2000", "1500", "p0.t2"],
        )

    def test_one_part_per_rank(self):
        store = self.record_with("lackey", "./app", "plain", ranks=2)
        result = self.analyze(store)
        self.assertEqual([row["rank"] for row in result.table("processes")], ["0", "1"])
        self.assertTrue(all(row["host"] for row in result.table("processes")))
        self.assertEqual(self.stores_in(result, "work"), 2000)
        (store / "part-000001.h5").unlink()
        self.assert_refused([store], "part-000001.h5", "missing")

    def test_crash_is_reported_and_the_trace_kept(self):
        process = self.launch(
            [HPCMEM, "record", "--tracer", "lackey", "-o", "store", "--", "./app", "crash"]
        )
        self.assert_one_error(process, "./app crashed with signal 6", "store", status=134)
        result = self.analyze("store")
        self.assertIn("ends where the program crashed", result.summary())
        self.assertEqual(self.stores_in(result, "work"), 1000)

    def test_missing_program(self):
        process = self.launch([HPCMEM, "record", "--tracer", "lackey", "-o", "store", "./absent"])
        self.assert_one_error(process, "./absent", "could not start", status=127)
        self.assertFalse((self.dir / "store").exists())

    def test_forked_child_has_its_parents_load_map(self):
        (self.dir / "logs").mkdir()
        self.run_tool(
            "valgrind",
            "-v",
            "-v",
            "--tool=lackey",
            "--trace-mem=yes",
            "--log-file=logs/trace.%p.log",
            "./app",
            "fork",
        )
        result = self.analyze("logs", ranks=2)
        self.assertEqual(len(result.table("processes")), 2)
        self.assertEqual(self.stores_in(result, "work"), 2000)

    def test_rebuilt_binary_is_not_trusted(self):
        store = self.record_with("lackey", "./app", "plain")
        (self.dir / "kept/deep").mkdir(parents=True)
        shutil.move(self.dir / "app", self.dir / "kept/deep/app")
        self.assertIn("cannot find app", self.analyze(store).summary())
        self.run_tool("cc", "-O2", "-g", "-pthread", PROGRAMS / "behaviours.c", "-o", "app")
        result = self.analyze(store)
        self.assertIn("the build id differs from the recorded one for app", result.summary())
        self.assertEqual(self.stores_in(result, "work"), 0)
        for rule in (["-I", "kept/+"], ["-R", f"{self.dir}={self.dir}/kept/deep"]):
            self.assertEqual(self.stores_in(self.analyze(store, *rule), "work"), 1000)
