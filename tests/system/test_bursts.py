"""`hpcmem record` on programs as they are: time, bursts, and what happens when things go wrong."""
# Labels: long
import os
import resource
import signal
import subprocess
import time

from harness import (
    HPCMEM,
    IS_SANITIZED,
    MPIRUN,
    PROGRAMS,
    Case,
    line_of,
    needs_own_tracer,
    only_unsanitized,
    rank_counts,
)

PHASES = PROGRAMS / "phases.c"
BURSTS = ["--burst", "8", "--overhead", "20"]


@needs_own_tracer
class Phases(Case):
    def setUp(self):
        super().setUp()
        self.run_tool("gcc", "-O2", "-g", "-fno-builtin", PHASES, "-o", "app")

    def start(self, *options, prefix=()):
        command = [HPCMEM, "record", "-q", *options, "-o", "store", *prefix, "./app", "300"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        recorder = subprocess.Popen(command, cwd=self.dir, start_new_session=True, **pipes)
        self.enterContext(recorder)
        self.assertEqual(recorder.stdout.readline(), "started\n")
        return recorder

    def wait_for_trace(self):
        """Until a checkpoint has some of it. Returns the part."""
        while "app" not in self.launch([HPCMEM, "info", "store"]).stdout.replace(str(self.dir), ""):
            time.sleep(0.02)
        return self.dir / "store/part-000000.h5"

    def assert_unfinished(self):
        self.hpcmem("info", "--verify", "store")
        self.assertIn("ends early", self.analyze("store").summary())

    def test_time_and_bursts(self):
        store = self.record("./app", 400, options=BURSTS)
        result = self.analyze("-a", "all", store)
        totals = result.totals()
        self.assertGreater(totals["asleep_ns"], 150e6)
        self.assertGreater(totals["page_faults"], 0)
        loops = {row["function"]: row for row in result.scopes() if row["kind"] == "loop"}
        for name, misses_per_store in (("stream", 1 / 8), ("scatter", 1)):
            loop = loops[name]
            self.assertAlmostEqual(int(loop["time_ns"]) / totals["time_ns"], 1 / 3, delta=0.2)
            ratio = int(loop["d1_misses"]) / int(loop["stores"])
            self.assertAlmostEqual(ratio, misses_per_store, delta=0.02)
        call = result.table("library_calls")[0]
        self.assertIn(f"phases.c:{line_of(PHASES, 'memset')}", call["called_at"])
        self.assertAlmostEqual(int(call["time_ns"]) / totals["time_ns"], 1 / 3, delta=0.2)
        self.assertEqual(result.table("objects")[0]["name"], f"phases.c:{line_of(PHASES, 'cells')}")
        # A burst that begins inside a function knows its callers.
        callers = [row for row in result.table("callers") if "scatter" in row["function"]]
        self.assertEqual([" in main" in row["called_at"] for row in callers], [True])
        self.assertGreaterEqual(int(callers[0]["stores"]), int(loops["scatter"]["stores"]))

        for phrase in ("those of the bursts", "of the time"):
            self.assertIn(phrase, result.summary())
        self.assertIn("misses are estimates", result.methods())
        self.assertIn("undecided", result.table("miss_ratio_curve")[0])
        self.assert_additive(result)
        cut = self.analyze("--start-at", "scatter", store)
        self.assertNotIn("time_ns", cut.totals())
        self.assertIn("cannot be cut", cut.summary())
        for ranks in rank_counts(3, 7):
            self.assert_same(result, self.analyze("-a", "all", store, ranks=ranks))

    def test_a_small_run_is_whole(self):
        result = self.analyze(self.record("./app", 0))
        self.assertNotIn("time_ns", result.totals())
        self.assertNotIn("burst", result.summary())

    def test_some_ranks_staged_and_capped(self):
        (self.dir / "local").mkdir()
        options = [*BURSTS, "--ranks", "1", "--stage", "local", "--max-store", "2M"]
        store = self.record("./app", 200, options=options, ranks=3)
        self.assertEqual(list((self.dir / "local").iterdir()), [])
        self.assertLess(sum(part.stat().st_size for part in store.iterdir()), 2 << 20)
        result = self.analyze(store)
        threads = result.table("threads")
        self.assertEqual([int(row["stores"] or 0) > 0 for row in threads], [False, True, False])
        self.assertTrue(all(int(row["time_ns"]) > 0 for row in threads))
        self.assert_same(result, self.analyze(store, ranks=2))

    def test_each_signal_arrives_once(self):
        recorder = self.start(*BURSTS)
        os.killpg(recorder.pid, signal.SIGUSR1)
        os.killpg(recorder.pid, signal.SIGTERM)
        recorder.send_signal(signal.SIGHUP)
        self.assertEqual(recorder.communicate(), ("3 signals\n", ""))
        self.assertEqual(recorder.returncode, 0)
        self.assertNotIn("ends early", self.analyze("store").summary())

    def test_a_program_that_leaves_the_group(self):
        recorder = self.start(*BURSTS, prefix=["setsid"])
        os.killpg(recorder.pid, signal.SIGTERM)
        self.assertEqual(recorder.communicate(), ("1 signals\n", ""))

    def test_the_recorder_is_stuck(self):
        recorder = self.start(*BURSTS)
        recorder.send_signal(signal.SIGSTOP)
        self.assertEqual(recorder.stdout.readline(), "0 signals\n")
        recorder.send_signal(signal.SIGCONT)
        self.assertEqual(recorder.wait(), 0)

    def test_the_recorder_dies(self):
        recorder = self.start("--whole")
        self.wait_for_trace()
        recorder.kill()
        self.assertEqual(recorder.communicate()[0], "0 signals\n")
        self.assert_unfinished()

    def test_the_store_cannot_grow(self):
        recorder = self.start("--whole")
        size = self.wait_for_trace().stat().st_size
        resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (size, size))
        output, errors = recorder.communicate()
        self.assertEqual((output, recorder.returncode), ("0 signals\n", 0))
        self.assertIn("File too large", errors)
        self.assert_unfinished()

    def test_address_space(self):
        """The manual states how much the program loses."""
        if IS_SANITIZED:
            self.skipTest("the sanitizers need terabytes")
        peak = ["grep", "VmPeak", "/proc/self/status"]
        native = int(self.run_tool(*peak).stdout.split()[1])
        recorded = int(self.hpcmem("record", "-o", "store", *peak).stdout.split()[1])
        self.assertLess(recorded - native, 200 << 10)


@needs_own_tracer
class Abort(Case):
    @only_unsanitized
    def test_every_part_opens(self):
        (self.dir / "app.c").write_text(
            "#include <mpi.h>\n#include <unistd.h>\nvolatile int cell;\n"
            "int main(void) { int rank; MPI_Init(0, 0); MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n"
            "for (int i = 0; i < 777; i++) cell = i;\nsleep(1); MPI_Barrier(MPI_COMM_WORLD);\n"
            "if (rank == 1) MPI_Abort(MPI_COMM_WORLD, 5);\nsleep(100); }\n"
        )
        for compiler, launcher in (
            ("mpicc", MPIRUN),
            ("mpicc.mpich", [*MPIRUN[:-1], "mpiexec.mpich"]),
        ):
            with self.subTest(compiler):
                self.run_tool(compiler, "-O1", "-g", "app.c", "-o", "app")
                store = self.fresh_path()
                run = self.launch([*launcher, "-n", 2, HPCMEM, "record", "-o", store, "./app"])
                self.assertNotEqual(run.returncode, 0)
                self.hpcmem("info", "--verify", store)
                loops = [row for row in self.analyze(store).scopes() if row["kind"] == "loop"]
                self.assertEqual(
                    [row["stores"] for row in loops if row["function"] == "main"], ["1554"]
                )
