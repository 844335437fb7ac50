"""--memory bounds every rank, and a job that cannot fit says what it needs."""
# Labels: long unsanitized
import os
import re
import subprocess

from harness import PROGRAMS, TRACES, Case, allow_huge_pages, needs_own_allocator

DENSE, ONE_PER_PAGE = 64, 4096


def setUpModule():
    """They add to a rank's peak, so the bounds must hold with them."""
    allow_huge_pages(True)


def peak_mebibytes(result):
    return float(re.search(r"peak memory \(MiB\) +\S+ +\S+ +(\S+)", result.stderr)[1])


@needs_own_allocator
class Memory(Case):
    def footprint(self, lines, stride, sweeps):
        self.run_tool("cc", "-O2", "-D_GNU_SOURCE", "-o", "footprint", PROGRAMS / "footprint.c")
        command = [self.dir / "footprint", str(lines), str(stride), str(sweeps)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
            return self.import_store("-", stdin=writer.stdout)

    def test_ranks_that_each_touch_everything(self):
        store = self.footprint(12_000_000, DENSE, 3)
        alone = self.analyze(store, "--stats")
        self.assertEqual(alone.totals()["dcache_lines"], 12_000_000)
        self.assertEqual(alone.totals()["live_bytes"], 8 * 12_000_000)
        self.assertGreater(peak_mebibytes(alone), 120)
        bounded = self.analyze(store, "--stats", "--memory", "100M", ranks=3)
        self.assertLess(peak_mebibytes(bounded), 100)
        self.assert_same(alone, bounded)

    def test_the_stated_need_is_enough(self):
        store = self.footprint(10_000_000, ONE_PER_PAGE, 1)
        process = self.launch([*self.command(2), "--memory", "80M", store])
        self.assert_one_error(process, "the footprint needs about", "--memory allows 80 MiB")
        self.assertEqual(list(self.dir.glob("*hpcmem-database*")), [])
        need = int(re.search(r"about (\d+) MiB", process.stderr)[1])
        result = self.analyze(store, "--stats", "--memory", f"{need}M", ranks=2)
        self.assertEqual(result.totals()["dcache_lines"], 10_000_000)
        self.assertLess(peak_mebibytes(result), need)
        self.assertLess(need, 200)

    def test_reuse_says_what_it_needs(self):
        arguments = [self.footprint(3_000_000, DENSE, 2), "-a", "reuse", "--memory", "90M"]
        self.assert_refused(arguments, "needs over", "one thread's whole footprint", ranks=2)

    def rebuilt(self, name, *arguments):
        self.hpcmem("cc", "gcc", "-O1", "-g", "-pthread", "-o", name, PROGRAMS / f"{name}.c")
        return self.record(self.dir / name, *arguments)

    def test_freed_blocks_take_no_memory(self):
        for threads, rounds in ((1, 600_000), (12, 30_000)):
            result = self.analyze(self.rebuilt("churn", threads, rounds, 0), "--memory", "80M")
            [row] = [
                row
                for row in result.table("objects")
                if row["allocations"] == str(threads * rounds)
            ]
            self.assertEqual(row["stores"], str(threads * rounds))

    def test_contexts_fit(self):
        result = self.analyze(self.rebuilt("paths", 2500), "--memory", "300M")
        [leaf] = [row for row in result.table("inclusive") if "level0" in row["function"]]
        self.assertEqual(leaf["stores"], "2500")

    def test_the_message_names_what_grew(self):
        bound = ["--memory", "80M"]
        blocks, paths = self.rebuilt("churn", 1, 0, 700_000), self.rebuilt("paths", 5000)
        self.assert_refused([blocks, *bound], "needs over", "leave objects out")
        self.assert_refused([paths, "-a", "all", *bound], "needs over", "leave contexts out")

    def test_default_from_slurm(self):
        trace = TRACES / "edges_zip"
        for job in (
            {"SLURM_MEM_PER_NODE": "24"},
            {"SLURM_MEM_PER_CPU": "6", "SLURM_CPUS_ON_NODE": "4"},
        ):
            environment = {**os.environ, **job}
            self.assert_refused(
                [trace], "at least", "Slurm job allows 12 MiB", ranks=2, env=environment
            )
            self.analyze(trace, "--memory", "none", env=environment)
        self.assert_refused([trace, "--memory", "lots"], "1500M", status=2)
