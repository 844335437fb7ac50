"""The same bytes on any number of ranks."""
import os

import traces
from harness import MPIRUN, TRACES, Case, Result, rank_counts

EVERYTHING = ["-a", "all", "--top", "all", "-M", "stats,thread", "-I", TRACES / "bin"]


class Ranks(Case):
    def test_analysis_and_import(self):
        """It has fewer than 64 chunks, so some ranks get none."""
        traces.write_thread(self.dir / "long", 5, 5, traces.random_thread(1, 900000), ".zip", 9)
        traces.write_thread(self.dir / "long", 5, 6, traces.random_thread(2, 100000), ".gz")
        inputs = ["long", TRACES / "falseshare_zip", TRACES / "edges_zip", TRACES / "stencil_zip"]
        store = self.import_store(*inputs)
        alone = self.analyze(store, *EVERYTHING)
        for ranks in rank_counts(2, 3, 7, 64):
            with self.subTest(ranks=ranks):
                self.assert_same(alone, self.analyze(store, *EVERYTHING, ranks=ranks))

        # config.xml names the input, which differs from here on.
        for importers, ranks in ((2, 3), (7, 2), (20, 1)):
            with self.subTest(importers=importers):
                store = self.import_store(*inputs, ranks=importers)
                self.assertGreater(len(list(store.iterdir())), 1)
                self.assert_same(
                    alone, self.analyze(store, *EVERYTHING, ranks=ranks), ignoring=["config.xml"]
                )
        self.assert_same(
            alone, self.analyze(*inputs, *EVERYTHING, ranks=3), ignoring=["config.xml"]
        )

    def test_one_thread_of_many_chunks(self):
        """Each short zip member becomes a chunk of its own, because each has its own importer."""
        traces.write_thread(self.dir / "run", 1, 1, traces.random_thread(4, 750000), ".zip", 20)
        store = self.import_store("run", ranks=20)
        for options in (["--reuse", "all"], ["--I1=1K,2,32", "--D1=2K,4,64", "--LL=64K,8,128"]):
            alone = self.analyze(store, "-a", "all", *options)
            for ranks in rank_counts(2, 3, 7, 24):
                with self.subTest(options=options, ranks=ranks):
                    self.assert_same(alone, self.analyze(store, "-a", "all", *options, ranks=ranks))

    def test_exchange_of_many_rounds(self):
        """Enough scattered lines to fill the mailboxes several times."""
        thread = [
            reference
            for line in range(600000)
            for reference in [("I", 0x1000, 4), ("L", line * 0x9040 % 2**34, 8)]
        ]
        store = self.import_store(traces.write_thread(self.dir / "run", 1, 1, thread))
        alone = self.analyze(store)
        self.assertEqual(alone.totals()["dcache_lines"], 600000)
        self.assert_same(alone, self.analyze(store, ranks=2))

    def test_other_hdf5_build(self):
        if "HPCMEM_OTHER_BUILD" not in os.environ:
            self.skipTest("HPCMEM_OTHER_BUILD is not set")
        other = [*MPIRUN, "-n", 2, os.environ["HPCMEM_OTHER_BUILD"]]
        self.run_tool(*other, "import", "-o", "store", TRACES / "falseshare_zip")
        process = self.run_tool(*other, "-o", "result", "store", *EVERYTHING)
        self.assert_same(self.analyze("store", *EVERYTHING), Result(self.dir / "result", process))

    def test_progress_and_stats_go_to_standard_error(self):
        result = self.analyze(TRACES / "stencil_zip", "--progress", "--stats", "-q", ranks=2)
        self.assertEqual(result.stdout, "")
        self.assertRegex(result.stderr, r"scan: 0.2 million references at .* 100% done, 0:00 left")
        self.assertRegex(result.stderr, r"Across 2 ranks(.|\n)*scan \(s\)(.|\n)* hits, \S+ misses")
