"""Imports that are interrupted, that meet damaged inputs, or that have very many."""
import os
import resource
import shutil
import signal
import subprocess

import traces
from faults import WithFaults, cut, flip_byte
from harness import HPCMEM, ROOT, TRACES, Case, Result, needs_features

GCOV = ROOT / "tests/data/gcov/gcc12-coverage"


class Interruptions(WithFaults):
    def interrupt(self, arguments, number, share, ranks=1):
        """Signals the last rank after a share of its allocations. Returns the output's path."""
        settings = {"FAULT": "signal", "FAULT_RANK": ranks - 1, "FAULT_SIGNAL": int(number)}
        call = int(self.count_calls(arguments, ranks, **settings) * share)
        output = self.fresh_path()
        process = self.run_with_fault(arguments, output, ranks, FAULT_AT=call, **settings)
        if number != signal.SIGKILL:
            self.assert_one_error(process, f"the signal {number.name[3:]} stopped the")
        self.assertFalse(output.exists())
        return output

    def resume(self, arguments, output, ranks):
        process = self.hpcmem(*arguments, "-o", output, ranks=ranks)
        self.assertIn("resuming an interrupted import", process.stderr)
        self.assertEqual(list(output.parent.iterdir()), [output])
        return process

    def write_sets(self):
        """Enough for four parts."""
        for rank in range(450):
            shutil.copytree(GCOV / f"rank{rank % 3}", self.dir / f"sets/rank{rank}")
        return [GCOV / "gcno", "sets"]

    @needs_features("gcov")
    def test_kill_and_another_number_of_ranks(self):
        inputs = self.write_sets()
        expected = self.analyze(*inputs)
        for first_ranks, later_ranks in ((1, 3), (2, 1)):
            store = self.interrupt(["import", *inputs], signal.SIGKILL, 0.8, first_ranks)
            [leftover] = store.parent.iterdir()
            self.assert_refused([leftover], "half-written")
            self.resume(["import", *inputs], store, later_ranks)
            self.assert_same(expected, self.analyze(store), ignoring=["config.xml"])

    @needs_features("gcov")
    def test_changed_inputs_start_afresh(self):
        inputs = self.write_sets()
        store = self.interrupt(["import", *inputs], signal.SIGKILL, 0.8)
        shutil.copy(GCOV / "rank1/app.gcda", self.dir / "sets/rank0")
        self.assertNotIn("resuming", self.hpcmem("import", *inputs, "-o", store).stderr)
        self.assert_same(self.analyze(*inputs), self.analyze(store), ignoring=["config.xml"])

    def test_a_warning_ends_a_part_inside_a_zip(self):
        traces.write_thread(self.dir / "run", 1, 1, traces.random_thread(1, 300000), ".zip", 2000)
        expected = self.analyze("-a", "all", "run")
        for number, ranks in ((signal.SIGUSR1, 2), (signal.SIGTERM, 1), (signal.SIGINT, 1)):
            with self.subTest(number.name):
                store = self.interrupt(["import", "run"], number, 0.7, ranks)
                self.resume(["import", "run"], store, 2)
                self.assertGreater(len(list(store.iterdir())), 2)
                self.assert_same(
                    expected, self.analyze("-a", "all", store), ignoring=["config.xml"]
                )

    @needs_features("gcov")
    def test_an_import_on_the_way_resumes_too(self):
        inputs = self.write_sets()
        output = self.interrupt(inputs, signal.SIGTERM, 0.3, ranks=2)
        self.assert_same(self.analyze(*inputs), Result(output, self.resume(inputs, output, 1)))


class RunningJobs(Case):
    def test_their_output_is_no_leftover(self):
        output = self.fresh_path()
        log = traces.lackey_log(traces.lackey_lines([("I", 0x1000, 4)]))
        os.mkfifo(self.dir / "pipe")
        command = [HPCMEM, "import", "-q", "-o", output, self.dir / "pipe"]
        with subprocess.Popen(command) as waiting, open(self.dir / "pipe", "w") as pipe:
            second = self.launch([HPCMEM, "import", "-o", output, TRACES / "edges_zip"])
            self.assert_one_error(second, "another job")
            pipe.write(log)
        self.assertEqual(waiting.returncode, 0)
        self.assertEqual(self.analyze(output).totals()["instructions"], 1)


class KeepGoing(Case):
    def test_damaged_files(self):
        paths = [
            traces.write_thread(self.dir / "run", 1, tid, traces.random_thread(tid, 30000), kind, 6)
            for tid, kind in enumerate([".zip", ".zip", ".gz", "", ".zip", ".gz"], 1)
        ]
        flip_byte(paths[1], paths[1].stat().st_size * 3 // 4)
        cut(paths[2], paths[2].stat().st_size // 2)
        cut(paths[3], 0)
        self.assert_refused(["run"], paths[3].name)

        result = self.analyze("run", "--keep-going")
        for path in paths[1:4]:
            self.assertIn(f"A damaged input was left out: run/trace/{path.name}", result.summary())
        for ranks in (2, 7):
            self.assert_same(result, self.analyze("run", "--keep-going", ranks=ranks))
        sound = self.analyze(paths[0], *paths[4:])
        self.assertEqual(result.totals(), sound.totals())
        self.assertEqual(
            self.analyze(self.import_store("run", "--keep-going")).totals(), sound.totals()
        )
        self.assert_refused([*paths[1:4], "--keep-going"], "no input is sound", paths[1].name)

    def test_damaged_and_missing_parts(self):
        for pid in range(3):
            traces.write_thread(self.dir / f"run/{pid}", pid, pid, traces.random_thread(1, 30000))
        store = self.import_store("run", ranks=3)
        (store / "part-000002.h5").unlink()
        flip_byte(store / "part-000000.h5", (store / "part-000000.h5").stat().st_size * 2 // 3)
        result = self.analyze(store, "--keep-going", ranks=2)
        self.assertEqual([row["pid"] for row in result.table("processes")], ["1"])
        self.assertRegex(result.summary(), "left out: .*part-000000.h5.*from part-000002.h5")


class ManyInputs(Case):
    def test_ten_thousand_files_with_few_descriptors(self):
        for tid in range(10000):
            traces.write_thread(
                self.dir / "run", 1, tid + 1, [("I", 0x1000, 4), ("L", 64 * tid, 8)]
            )
        result = self.analyze(
            "run",
            "-a",
            "histogram",
            ranks=2,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)),
        )
        self.assertEqual(result.totals()["dcache_lines"], 10000)

    def test_missing_binaries_are_named_before_the_scan(self):
        process = self.hpcmem("--progress", "-R", "/=/absent", TRACES / "edges_zip")
        self.assertRegex(process.stderr, r"warning: missing or rebuilt.*edges(.|\n)*scan:")

    def test_copies_that_believe_they_are_alone(self):
        environment = {**os.environ, "PMI_RANK": "0", "PMI_SIZE": "4"}
        self.assert_refused([TRACES / "edges_zip"], "4 copies", "srun --mpi=", env=environment)
