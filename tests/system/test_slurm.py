"""The job scripts, on a real Slurm."""
# Labels: long unsanitized
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import HPCMEM, ROOT, TRACES, Case, read_csv, needs_features
from slurm import Cluster, wait_for

JOBS = ROOT / "jobs"
GCOV = ROOT / "tests/data/gcov/gcc12-coverage"
SRUN, MPIRUN = "srun --mpi=pmix --kill-on-bad-exit", "mpirun --bind-to none"


class Jobs(Case):
    @classmethod
    def setUpClass(cls):
        cls.cluster = Cluster()
        cls.addClassCleanup(cls.cluster.close)
        cls.cluster.start(Path(cls.cluster.enter_context(tempfile.TemporaryDirectory())))

    def submit(self, *command, **settings):
        """Returns the ids of the jobs."""
        environment = {**self.cluster.environment, "OMP_NUM_THREADS": "1", **settings}
        environment["PATH"] = f"{Path(HPCMEM).parent}:{environment['PATH']}"
        printed = self.run_tool(*command, env=environment).stdout
        return [line.split()[-1] for line in printed.splitlines()]

    def log(self, job):
        return (self.dir / f"slurm-{job}.out").read_text()

    def assert_completed(self, *jobs):
        for job in jobs:
            self.assertEqual(self.cluster.outcome(job), "COMPLETED", self.log(job))

    def assert_totals(self, expected, result="hpcmem-database"):
        self.assertEqual(
            read_csv(self.dir / result / "tables/totals.csv"), expected.table("totals")
        )

    def test_chain_from_recording(self):
        self.run_tool(
            "mpicc", "-O2", "-g", "-fopenmp", JOBS / "examples/stencil.c", "-o", "stencil"
        )
        for launcher in (SRUN, MPIRUN):
            name = launcher.split()[0]
            jobs = self.submit(
                JOBS / "chain.sh",
                "./stencil",
                50,
                1,
                LAUNCHER=launcher,
                APPLICATION_TASKS="2",
                ANALYSIS_TASKS="4",
                STORE=f"{name} store",
                RESULT=name,
            )
            self.assertEqual(len(jobs), 3)
            self.assert_completed(*jobs)
            self.assertIn("Across 4 ranks", self.log(jobs[-1]))
            expected = self.analyze(f"{name} store")
            self.assertEqual([row["rank"] for row in expected.table("processes")], ["0", "1"])
            self.assert_totals(expected, name)

    def test_chain_from_traces(self):
        jobs = self.submit(
            JOBS / "chain.sh", "--traces", TRACES / "stencil_zip", ANALYSIS_TASKS="3"
        )
        self.assert_completed(*jobs)
        self.assert_totals(self.analyze(TRACES / "stencil_zip"))

    def test_a_failure_cancels_the_rest(self):
        first, second = self.submit(JOBS / "chain.sh", "--traces", "absent", ANALYSIS_TASKS="2")
        self.assertEqual(self.cluster.outcome(first), "FAILED")
        self.assertEqual(self.log(first).count("absent: cannot open"), 1)
        self.assertEqual(self.cluster.outcome(second), "CANCELLED")

    @needs_features("gcov")
    def test_gcov(self):
        inputs = [GCOV / name for name in ("gcno", "rank0", "rank1", "rank2")]
        self.assert_completed(*self.submit("sbatch", "--ntasks=3", JOBS / "gcov.sbatch", *inputs))
        merged = self.dir / "hpcmem-database/gcda/app.gcda"
        self.assertEqual(merged.read_bytes(), (GCOV / "merged-runtime/app.gcda").read_bytes())

    def test_the_warning_before_the_time_limit_requeues(self):
        """The import waits for a pipe, which is a file by the second attempt."""
        [trace] = (TRACES / "spmv_gz/trace").glob("*.trace.gz")
        os.mkfifo(self.dir / "trace")
        [job] = self.submit("sbatch", "--ntasks=2", JOBS / "import.sbatch", "trace")
        with open(self.dir / "trace", "wb"):
            self.cluster.ask("scancel", "--batch", "--signal=USR1", job)
            wait_for(lambda: self.cluster.state(job) == "PENDING", "the job was not requeued")
        self.assertIn("the signal USR1 stopped the import", self.log(job))
        (self.dir / "trace").unlink()
        shutil.copy(trace, self.dir / "trace")
        self.cluster.wait_for_steps()
        self.cluster.ask("scontrol", "update", f"job={job}", "StartTime=now+1")
        self.assert_completed(job)
        self.assertEqual(self.analyze("store").totals(), self.analyze(trace).totals())
        self.assertEqual(list(self.dir.glob(".store*")), [])

    def test_the_memory_of_the_job_is_the_default(self):
        command = ["sbatch", "--ntasks=2", "--mem-per-cpu=12M", JOBS / "analyze.sbatch"]
        [job] = self.submit(*command, TRACES / "stencil_zip")
        self.assertEqual(self.cluster.outcome(job), "FAILED")
        self.assertIn("the Slurm job allows 12 MiB", self.log(job))

    def test_a_launch_without_mpi_is_refused(self):
        command = ["sbatch", "--ntasks=3", JOBS / "analyze.sbatch", TRACES / "stencil_zip"]
        [job] = self.submit(*command, LAUNCHER="srun --mpi=none")
        self.assertEqual(self.cluster.outcome(job), "FAILED")
        self.assertEqual(self.log(job).count("3 copies that each believe"), 1, self.log(job))
        self.assertEqual(list(self.dir.glob("*hpcmem-database*")), [])

    def test_commands_typed_in_an_interactive_shell(self):
        """They are alone, unless a further launcher starts them."""
        (self.dir / "app.c").write_text("volatile int x; int main(void) { x = 1; }")
        self.hpcmem("cc", "cc", "app.c", "-o", "app")
        typed = (
            f"{HPCMEM} record -o alone ./app; facts=$({HPCMEM} info alone) && touch described; "
            f"srun --overlap -n 2 timeout 60 {HPCMEM} record -o srun ./app; "
            f"mpirun.mpich -launcher fork -n 3 {HPCMEM} record -o hydra ./app; exit\n"
        )
        keyboard, terminal = os.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        shell = subprocess.Popen(
            ["srun", "--mpi=pmix", "-n", "4", "--pty", "bash", "--norc"],
            cwd=self.dir,
            env={**self.cluster.environment, "HISTFILE": ""},
            stdin=terminal,
            stdout=terminal,
            stderr=terminal,
        )
        self.addCleanup(shell.kill)
        os.read(keyboard, 100)  # the prompt
        os.write(keyboard, typed.encode())
        shell.wait(90)
        for store, parts in (("alone", 1), ("srun", 2), ("hydra", 3)):
            self.assertRegex(self.hpcmem("info", store).stdout, rf"parts +{parts}\n")
        self.assertTrue((self.dir / "described").exists())
