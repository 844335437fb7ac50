"""A fault at any point of a run ends it without a result, or does not change the result."""
# Labels: long
import os
import shutil
import signal

from faults import WithFaults, flip_byte
from harness import HPCMEM, PROGRAMS, TRACES, Case, Result

JOB = ["-q", "-a", "all", "-I", TRACES / "bin", TRACES / "falseshare_zip", TRACES / "stencil_zip"]
STEPS = int(os.environ.get("HPCMEM_FAULT_STEPS", 6))
LAST_CALLS = 32  # These allocations may come after the output is in place.


def spread(calls, steps):
    return [1 + calls * (2 * step + 1) // (2 * steps) for step in range(steps)]


class Faults(WithFaults):
    """The faults are spread evenly over the calls of a run, from its import to its last file."""

    def setUp(self):
        super().setUp()
        self.expected = self.analyze(*JOB)

    def sweep(self, fault, ranks, rank, steps):
        """Returns the runs that failed."""
        settings = {"FAULT": fault, "FAULT_RANK": rank}
        calls = self.count_calls(JOB, ranks, **settings)
        failures = []
        for call in spread(calls, steps):
            with self.subTest(call=call, ranks=ranks, rank=rank):
                folder = self.fresh_path()
                process = self.run_with_fault(JOB, folder, ranks, FAULT_AT=call, **settings)
                if process.returncode != 0:
                    failures.append((folder, process))
                # A process can still die after the result is in place.
                if process.returncode == 0 or folder.exists():
                    self.assert_same(self.expected, Result(folder, process))
        self.assertNotEqual(failures, [])
        return failures

    def test_killed_rank(self):
        self.sweep("signal", 2, 1, STEPS // 3)
        self.sweep("signal", 2, 0, STEPS // 3)
        for folder, process in self.sweep("signal", 1, 0, STEPS):
            self.assertEqual(process.returncode, -signal.SIGKILL)
            rerun = self.hpcmem("--force", "-o", folder, *JOB)
            self.assert_same(self.expected, Result(folder, rerun))
            self.assertEqual(list(folder.parent.iterdir()), [folder])

    def check_failed_allocations(self, job, ranks, steps):
        """No failure may pass, not even one that a library could survive."""
        settings = {"FAULT": "allocation", "FAULT_RANK": ranks - 1}
        for call in spread(self.count_calls(job, ranks, **settings) - LAST_CALLS, steps):
            with self.subTest(call=call, ranks=ranks):
                output = self.fresh_path()
                process = self.run_with_fault(job, output, ranks, FAULT_AT=call, **settings)
                self.assert_one_error(process, "out of memory; give each rank more")
                self.assertEqual(list(output.parent.iterdir()), [])

    def test_failed_allocation(self):
        self.check_failed_allocations(JOB, 1, 5 * STEPS)
        self.check_failed_allocations(JOB, 2, STEPS // 3)

    def test_failed_allocation_while_reading_a_binary(self):
        self.run_tool("gcc", "-O2", "-g", PROGRAMS / "loops.c", PROGRAMS / "library.c", "-o", "app")
        self.check_failed_allocations(["struct", "app"], 1, 2 * STEPS)

    def test_failed_allocation_with_the_result_in_place(self):
        calls = self.count_calls(JOB, 1, FAULT="allocation")
        folder = self.fresh_path()
        process = self.run_with_fault(JOB, folder, 1, FAULT="allocation", FAULT_AT=calls)
        self.assertEqual(process.returncode, 0, process.stderr)
        self.assert_same(self.expected, Result(folder, process))
        self.assertEqual(list(folder.parent.iterdir()), [folder])

    def test_failed_write(self):
        for folder, process in self.sweep("write", 1, 0, 4 * STEPS) + self.sweep("write", 2, 1, 2):
            self.assert_one_error(process, "cannot write")
            self.assertEqual(list(folder.parent.iterdir()), [])


class FlippedBytes(Case):
    def test_in_a_profile(self):
        """test_failures.py does the same to a store."""
        expected = self.analyze(*JOB)
        size = (expected.folder / "profile.h5").stat().st_size
        options = ["-q", "-I", TRACES / "bin"]
        refusals = 0
        for offset in range(7, size, size // (4 * STEPS)):
            flip_byte(shutil.copy(expected.folder / "profile.h5", self.dir / "profile.h5"), offset)
            folder = self.fresh_path()
            process = self.launch([HPCMEM, *options, "-o", folder, "profile.h5"])
            if process.returncode == 0:
                self.assertEqual(
                    (folder / "experiment.csv").read_text(), expected.text("experiment.csv")
                )
                self.assertEqual(Result(folder, process).totals(), expected.totals())
            else:
                self.assert_one_error(process, "profile.h5")
                self.assertFalse(folder.exists())
                refusals += 1
        self.assertGreater(refusals, STEPS)
