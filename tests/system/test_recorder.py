"""`hpcmem cc` and `hpcmem record` on programs whose accesses can be counted from their source."""
# Labels: long unsanitized
import os
import re
import signal
import subprocess
import time

from harness import (
    HPCMEM,
    PROGRAMS,
    ROOT,
    WITH_DYNAMORIO,
    Case,
    line_of,
    needs_dynamorio,
    needs_own_tracer,
)

EXAMPLES = ROOT / "jobs/examples"
RECORDED = PROGRAMS / "recorded.c"
TWO_THREADS = {**WITH_DYNAMORIO, "OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}


def line_rows(result, source, tag):
    number = str(line_of(source, tag))
    return [
        row
        for row in result.scopes()
        if row["kind"] == "line" and row["line"] == number and row["file"].endswith(source.name)
    ]


def at_line(result, source, tag, metric):
    return sum(int(row[metric]) for row in line_rows(result, source, tag))


@needs_own_tracer
class Stencil(Case):
    ROWS, STEPS = 300, 2

    def record_ranks(self, program, *options):
        store = self.fresh_path()
        arguments = [program, self.ROWS, self.STEPS]
        run = self.hpcmem("record", *options, "-o", store, *arguments, ranks=2, env=TWO_THREADS)
        plain = self.run_tool("mpirun", "-n", 2, "./plain", *arguments[1:], env=TWO_THREADS)
        self.assertEqual(run.stdout, plain.stdout)
        self.assertIn("heat", run.stdout)
        return store, run

    def assert_findings(self, result, source):
        findings = (
            result.summary().partition("Findings - ")[2].partition(" Hottest")[0].split(" - ")
        )
        name, grid = re.escape(source.name), line_of(source, "grid")  # its twin follows
        self.assertRegex(
            findings[0],
            rf"^The worst loop, {name}:{line_of(source, 'inner')}-\d+ in sweep.*"
            rf"allocated at {name}:({grid}|{grid + 1})\.$",
        )
        self.assertRegex(findings[2], "^Imbalance across ranks: rank 1 has .* 1.33 times")
        updates = 254 * (self.ROWS - 2 + 2 * self.ROWS - 2) * 2 * self.STEPS
        loop = max((row["ancestors"] for row in line_rows(result, source, "update")), key=len)[-1]
        # The loads that the compiler has moved before the loop count for it too.
        self.assertAlmostEqual(int(loop["loads"]), 4 * updates, delta=100)
        self.assertEqual(int(loop["stores"]), updates)

    def check(self, compiler, source, *more_sources):
        self.run_tool(compiler, "-O2", "-g", "-fopenmp", source, "-o", "plain")
        self.hpcmem("cc", compiler, "-O2", "-g", "-fopenmp", source, *more_sources, "-o", "rebuilt")
        store, run = self.record_ranks("./rebuilt")
        self.assertEqual(run.stderr.count("with the tracer hpcmem"), 2)
        result = self.analyze(store)
        self.assert_findings(result, source)
        self.assertNotIn("time_ns", result.totals())
        self.assertEqual([row["rank"] for row in result.table("processes")], ["0", "1"])
        self.assert_additive(result)
        self.assert_valid_xml(result.folder / "experiment.xml", "experiment.xsd")
        return store, result

    def test_fortran(self):
        self.check("mpif90", EXAMPLES / "stencil.f90")

    def test_c_and_parts_of_it(self):
        source = EXAMPLES / "stencil.c"
        store, whole = self.check("mpicc", source, PROGRAMS / "without_start_up.c")
        self.assert_same(whole, self.analyze(store, ranks=3))
        rows = whole.table("threads")
        threads = [int(row["stores"]) for row in rows]
        for options, is_chosen in {
            ("--ranks", "1"): lambda row: row["process"] == "1",
            ("--threads", "1-5"): lambda row: row["thread"] != "0",
        }.items():
            expected = [int(row["stores"]) * is_chosen(row) for row in rows]
            part = self.analyze(*options, store)
            self.assertEqual([int(row["stores"]) for row in part.table("threads")], expected)
            self.assertIn("Only a part of the run", part.summary())
            self.assert_same(part, self.analyze(*options, store, ranks=3))

        before = self.analyze("-a", "all", "--stop-at", "sweep", store)
        after = self.analyze("-a", "all", "--start-at", "sweep", store)
        self.assertEqual(line_rows(before, source, "update"), [])
        self.assertEqual(before.totals()["stores"] + after.totals()["stores"], sum(threads))
        self.assertGreaterEqual(before.totals()["stores"], 2 * 2 * 256)
        self.assert_findings(after, source)
        self.assert_same(after, self.analyze("-a", "all", "--start-at", "sweep", store, ranks=7))
        self.assert_refused(["--start-at", "swept", store], "swept", "never enters", ranks=3)
        self.assert_refused(["--ranks", "2", store], "leaves no thread")
        self.assert_refused(["--ranks", "1-", store], "0,4-7", status=2)

    @needs_dynamorio
    def test_drmemtrace(self):
        source = EXAMPLES / "stencil.c"
        self.run_tool("mpicc", "-O2", "-g", "-fopenmp", source, "-o", "plain")
        store, run = self.record_ranks("./plain", "--tracer", "drmemtrace")
        self.assertEqual(run.stderr.count("with the tracer drmemtrace"), 2)
        result = self.analyze(store, ranks=2)
        self.assert_findings(result, source)
        roles = [row["role"] for row in result.table("thread_roles")]
        self.assertEqual(roles.count("application"), 4)
        self.assertIn("helper", roles)
        self.assertIn("MPI_Init_thread", result.table("library_calls")[0]["function"])


@needs_own_tracer
class Recording(Case):
    def build(self, *options, compiler="gcc", source=RECORDED):
        self.hpcmem("cc", compiler, "-O2", "-g", "-pthread", *options, source, "-o", "program")

    def stores(self, *arguments):
        store = self.fresh_path()
        self.hpcmem("record", "-o", store, *arguments)
        self.result = self.analyze(store)
        return at_line(self.result, RECORDED, "store", "stores")

    def test_atomics_stay_atomic(self):
        for compiler in ("gcc", "clang"):
            with self.subTest(compiler):
                self.build(compiler=compiler)
                self.assertEqual(self.run_tool("./program", "atomics").stdout, "800000\n")
                run = self.hpcmem("record", "-o", compiler, "./program", "atomics")
                self.assertEqual(run.stdout, "800000\n")
                result = self.analyze(compiler)
                self.assertEqual(at_line(result, RECORDED, "atomic", "stores"), 800000)
                self.assertEqual(len(result.table("threads")), 5)

    def test_an_instruction_that_crosses_into_a_patched_page(self):
        self.build(source=PROGRAMS / "patched_page.c")
        result = self.analyze(self.record("./program"))
        self.assertEqual(at_line(result, PROGRAMS / "patched_page.c", "store", "stores"), 1000)
        self.assertNotIn("untraced", result.summary())

    def test_more_threads_than_lanes(self):
        self.build()
        result = self.analyze(self.record("./program", "many-threads"))
        self.assertEqual(at_line(result, RECORDED, "atomic", "stores"), 1500)

    def test_windows(self):
        self.build()
        self.assertEqual(self.stores("./program"), 1000000)
        self.assertEqual(self.stores("env", "A=1", "./program", "fork"), 1001000)
        self.assertEqual(self.stores("sh", "-c", "./program; ./program | cat"), 2000000)
        # The loader's accesses count too, and they are a few thousand.
        self.assertAlmostEqual(self.stores("--skip", "400000", "./program"), 605000, delta=5000)
        self.assertEqual(self.stores("--skip", "100K", "--length", "300000", "./program"), 300000)
        periodic = self.stores("--length", "1000", "--period", "10000", "./program")
        self.assertAlmostEqual(periodic, 100000, delta=1000)
        self.assertIn("misses are estimates", self.result.methods())
        self.assertIn("a sample of the run", self.result.summary())
        [call] = [row for row in self.result.table("callers") if "store" in row["function"]]
        self.assertIn("in main", call["called_at"])
        self.assertGreaterEqual(int(call["stores"]), periodic)

    @needs_dynamorio
    def test_windows_of_drmemtrace(self):
        self.run_tool("gcc", "-O2", "-pthread", RECORDED, "-o", "plain")
        for period, is_sample in (([], False), (["--period", "400K"], True)):
            store = self.fresh_path()
            window = ["--tracer", "drmemtrace", "--skip", "100K", "--length", "200K", *period]
            self.hpcmem("record", "-o", store, *window, "./plain", env=WITH_DYNAMORIO)
            result = self.analyze(store)
            self.assertEqual("a sample of the run" in result.summary(), is_sample)
            self.assertEqual("misses are estimates" in result.summary(), is_sample)

    def test_start_and_stop(self):
        self.build("-DBRACKETED")
        self.assertEqual(self.stores("./program"), 500)
        store = self.record("sh", "-c", "./program; sleep 0.1")
        windowed = re.findall(r"windowed +\S*/(\w+)", self.hpcmem("info", store).stdout)
        self.assertEqual(windowed, ["program"])
        (self.dir / "main.f90").write_text(
            "real, allocatable, volatile :: a(:)\n allocate(a(100))\n a = 1\n"
            "call hpcmem_start()\n a(1:7) = 2\n"
            "call hpcmem_stop()\n a = 3\n end\n"
        )
        self.build(compiler="gfortran", source="main.f90")
        scopes = self.analyze(self.record("./program")).scopes()
        lines = [
            row for row in scopes if row["kind"] == "line" and row["file"].endswith("main.f90")
        ]
        written = {
            row["line"]: row["bytes_written"] for row in lines if row["bytes_written"] != "0"
        }
        # The call of hpcmem_stop pushes its return address.
        self.assertEqual(written, {"5": "28", "6": "8"})

    def test_size_limit(self):
        self.build()
        run = self.hpcmem("record", "--max-size", "2M", "-o", "store", "./program", "scatter")
        self.assertIn("--max-size", run.stderr)
        [part] = (self.dir / "store").iterdir()
        self.assertTrue(2 << 20 <= part.stat().st_size < 3 << 20)
        self.hpcmem("info", "--verify", "store")
        self.assertIn("ends where it reached --max-size", self.analyze("store").summary())

    def test_crash_keeps_every_access(self):
        self.build()
        run = self.launch([HPCMEM, "record", "-o", "store", "./program", "crash"])
        self.assert_one_error(run, "signal 9", "up to that point", status=137)
        self.assertEqual(at_line(self.analyze("store"), RECORDED, "store", "stores"), 1000000)
        run = self.launch([HPCMEM, "record", "-o", "seven", "sh", "-c", "exit 7"])
        self.assert_one_error(run, "status 7", status=7)
        self.assertEqual(at_line(self.analyze("store"), RECORDED, "store", "stores"), 1000000)

    def test_status_although_sigchld_is_ignored(self):
        record = ["env", "--ignore-signal=CHLD", HPCMEM, "record", "-o", "store"]
        self.assert_one_error(self.launch([*record, "sh", "-c", "exit 7"]), "status 7", status=7)

    def test_termination_finishes_the_store(self):
        self.build()
        script = "./program && touch ran && exec sleep 100"
        command = [HPCMEM, "record", "--tracer", "hpcmem", "-o", "store", "sh", "-c", script]
        with subprocess.Popen(command, cwd=self.dir, stderr=subprocess.DEVNULL) as recorder:
            while recorder.poll() is None and not (self.dir / "ran").exists():
                time.sleep(0.05)
            recorder.send_signal(signal.SIGTERM)
        self.assertEqual(recorder.returncode, 128 + signal.SIGTERM)
        self.assertEqual(at_line(self.analyze("store"), RECORDED, "store", "stores"), 1000000)

    def test_as_the_compiler_of_cmake(self):
        (self.dir / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.18)\nproject(p C)\nfind_package(Threads)\n"
            f"add_library(shared SHARED {RECORDED})\n"
            "target_link_libraries(shared Threads::Threads)\n"
            "add_executable(program empty.c)\ntarget_link_libraries(program shared)\n"
        )
        (self.dir / "empty.c").write_text("int unused;\n")
        environment = {**os.environ, "CC": f"{HPCMEM} cc gcc", "CFLAGS": "-O1 -g -Werror"}
        self.run_tool("cmake", "-S", ".", "-B", "build", env=environment)
        self.run_tool("cmake", "--build", "build")
        self.assertEqual(self.stores("build/program"), 1000000)

    def test_other_uses_of_the_compiler(self):
        (self.dir / "header.h").write_text("int function(void);\n")
        self.hpcmem("cc", "gcc", "-x", "c-header", "header.h", "-o", "header.h.gch")
        self.hpcmem("cc", "gcc", "-save-temps", "-c", RECORDED)
        self.assertIn("hpcmem.h", (self.dir / "recorded.i").read_text())

    def test_libraries_that_take_turns(self):
        for step in (1, 2):
            options = ["-O2", "-g", "-shared", "-fPIC", f"-DSTEP={step}"]
            self.run_tool("gcc", *options, PROGRAMS / "plugin.c", "-o", f"{step}.so")
        self.build("-D_GNU_SOURCE", source=PROGRAMS / "hazards.c")
        result = self.analyze(self.record("./program", "plugins", "./1.so", "./2.so"))
        stores = [
            row["stores"]
            for row in result.scopes()
            if row["kind"] == "function" and row["function"] == "plugin"
        ]
        self.assertEqual(stores, ["3000000", "3000000"])

    def test_what_ran_untraced_is_named(self):
        self.build("-D_GNU_SOURCE", source=PROGRAMS / "hazards.c")
        self.assertIn("generated", self.analyze(self.record("./program", "generates")).summary())
        whole = self.analyze(self.record("./program", "generates", options=["--whole"]))
        self.assertGreater(whole.totals()["untraced_ns"], 0)
        self.assertNotIn("time_ns", whole.totals())
        self.build("-static")
        summary = self.analyze(self.record("env", "./program")).summary()
        self.assertIn("A program that was started is missing", summary)

    def test_new_and_exceptions(self):
        source = PROGRAMS / "throws.cpp"
        for compiler in ("g++", "clang++"):
            with self.subTest(compiler):
                self.build(compiler=compiler, source=source)
                result = self.analyze(self.record("./program"))
                self.assertIn(f"allocated at throws.cpp:{line_of(source, 'new')}", result.summary())
                [call] = [row for row in result.table("callers") if "work" in row["function"]]
                self.assertIn("in catches", call["called_at"])
                self.assertEqual(call["loads"], "1010")

    def test_refusals(self):
        self.build()
        self.run_tool("gcc", "-static", "-pthread", RECORDED, "-o", "static")
        for arguments, phrase, status in [
            (["--tracer", "pin", "./program"], "choose from", 2),
            (["--period", "5", "./program"], "--length", 2),
            (["--tracer", "lackey", "--skip", "5", "./program"], "cannot honour --skip", 2),
            (["--tracer", "lackey", "--overhead", "5", "./program"], "cannot honour --overhead", 2),
            (["--whole", "--overhead", "5", "./program"], "translate throughout", 2),
            (["--overhead", "0", "./program"], "from 1 to 1000", 2),
            (["--ranks", "1", "./program"], "the job has none", 2),
            (["--stage", ".", "./program"], "the store itself", 2),
            (["--tracer", "hpcmem", "./static"], "is static", 1),
            (["--skip", "1G", "./program"], "lower --skip", 1),
        ]:
            run = self.launch([HPCMEM, "record", "-o", "store", *arguments])
            self.assert_one_error(run, phrase, status=status)
            self.assertFalse((self.dir / "store").exists())

        self.assert_one_error(self.launch([HPCMEM, "cc", "no-such-cc", RECORDED]), "cannot run")
