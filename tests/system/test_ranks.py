"""The same bytes on any number of ranks, and under any launcher."""
# Labels: long unsanitized
import os
import shutil
import struct
from pathlib import Path

import traces
from harness import HPCMEM, MPIRUN, PROGRAMS, TRACES, Case, Result, rank_counts

EVERYTHING = ["-a", "all", "--top", "all", "-M", "stats,thread", "-I", TRACES / "bin"]
ONE_STORE = "volatile int x; int main(void) { x = 1; }"


class Ranks(Case):
    def test_analysis_and_import(self):
        traces.write_thread(self.dir / "long", 5, 5, traces.random_thread(1, 900000), ".zip", 9)
        traces.write_thread(self.dir / "long", 5, 6, traces.random_thread(2, 100000), ".gz")
        inputs = ["long", TRACES / "falseshare_zip", TRACES / "edges_zip", TRACES / "stencil_zip"]
        store = self.import_store(*inputs)
        alone = self.analyze(store, *EVERYTHING)
        for ranks in rank_counts(2, 3, 7, 16):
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
        """Each short zip member becomes a chunk of its own, because each has its own importer.

        Of 24 ranks, some then get no chunk.
        """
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
        self.assertRegex(result.stderr, r"Across 2 ranks(.|\n)*scan \(s\)(.|\n)*peak memory")

    def test_an_mpi_that_compares_unsigned_values_as_signed(self):
        self.run_tool("mpicc", "-shared", "-fPIC", "-o", "mpi.so", PROGRAMS / "signed_extremes.c")
        # With one chunk, one of the ranks never finds the function.
        (self.dir / "app.c").write_text(ONE_STORE)
        self.hpcmem("cc", "cc", "app.c", "-o", "app")
        arguments = ["--start-at", "main", self.record("./app")]
        sanitizer = "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0"
        preload = [f"LD_PRELOAD={self.dir}/mpi.so", sanitizer]
        process = self.run_tool(*MPIRUN, "-n", 2, "env", *preload, HPCMEM, "-o", "out", *arguments)
        self.assert_same(self.analyze(*arguments), Result(self.dir / "out", process))


class DifferentRequests(Case):
    JOB = ["-o", "out", TRACES / "edges_zip"]

    def assert_mismatch(self, first, second, *phrases):
        """Without its wait for the other ranks to end, mpirun returns a second earlier."""
        environment = {**os.environ, "OMPI_MCA_odls_base_sigkill_timeout": "0"}
        command = [*MPIRUN, "-n", 1, *first, ":", "-n", 1, *second]
        run = self.launch(command, timeout=30, env=environment)
        self.assert_one_error(run, *phrases, status=2)
        self.assertEqual(list(self.dir.rglob("*out*")), [])

    def test_arguments(self):
        for first, second, phrase in [
            (self.JOB, ["--line-size=128", *self.JOB], "1 has --line-size=128 where rank 0 has -o"),
            ([*self.JOB, self.JOB[-1]], self.JOB, "rank 1 has no more"),
            (self.JOB, ["import", *self.JOB], "rank 1 has import"),
        ]:
            self.assert_mismatch([HPCMEM, *first], [HPCMEM, *second], "different arguments", phrase)

    def test_config_files_of_one_name(self):
        commands = []
        for size in ("64", "128"):
            (self.dir / size).mkdir()
            (self.dir / size / "config.xml").write_text(
                f'<HPCPROF><OPTION name="line-size" value="{size}"/></HPCPROF>'
            )
            commands.append(["env", "-C", size, HPCMEM, "--config", "config.xml", *self.JOB])
        self.assert_mismatch(*commands, "different config files", "rank 1")

    def test_versions(self):
        version = self.hpcmem("--version").stdout.split()[1]
        other = "9" * len(version)
        copy = Path(shutil.copy(HPCMEM, self.dir))
        copy.write_bytes(copy.read_bytes().replace(f"{version}\0".encode(), f"{other}\0".encode()))
        self.assert_mismatch([HPCMEM, *self.JOB], [copy, *self.JOB], f"hpcmem {other}", version)


class Launchers(Case):
    # Two proxies, as on two nodes.
    HYDRA = ["mpirun.mpich", "-launcher", "fork", "-hosts", "127.0.0.1,127.0.0.2", "-n", 2]

    def setUp(self):
        super().setUp()
        (self.dir / "app.c").write_text(ONE_STORE)
        self.hpcmem("cc", "cc", "app.c", "-o", "app")
        self.recording = [HPCMEM, "record", "--force", "-o", "store", "./app"]

    def record_ranks(self, rank_variable, count, **variables):
        for rank in reversed(range(count)):
            variables[rank_variable] = str(rank)
            self.run_tool(*self.recording, env={**os.environ, **variables})

    def assert_parts(self, count):
        self.assertRegex(self.hpcmem("info", "--verify", "store").stdout, rf"parts +{count}\n")

    def assert_incomplete(self):
        self.assert_one_error(self.launch([HPCMEM, "info", "--verify", "store"]), "store")

    def assert_launches_differ(self, record):
        part = self.dir / "store/part-000001.h5"
        record(1)
        earlier = part.read_bytes()
        record(2)
        self.assert_parts(2)
        part.write_bytes(earlier)
        self.assert_incomplete()

    def test_hydra(self):
        self.assert_launches_differ(lambda _: self.run_tool(*self.HYDRA, *self.recording))

    def test_hydra_with_a_port(self):
        launcher = [*self.HYDRA, "-pmi-port"]
        self.assert_launches_differ(lambda _: self.run_tool(*launcher, *self.recording))

    def test_copies_under_another_mpi_s_port(self):
        if "libmpich" in self.run_tool("ldd", HPCMEM).stdout:
            self.skipTest("hpcmem was built with MPICH")
        run = self.launch(["mpirun.mpich", "-pmi-port", "-n", 2, HPCMEM, TRACES / "edges_zip"])
        self.assertEqual(run.stderr.count("several copies that each believe"), 1, run.stderr)
        self.assertEqual(list(self.dir.glob("*hpcmem-database*")), [])

    def test_intel_mpi(self):
        self.assert_launches_differ(
            lambda run: self.record_ranks("PMI_RANK", 2, PMI_SIZE="2", I_MPI_HYDRA_UUID=str(run))
        )

    def test_pals(self):
        """The file has a version and a size, then three sections, of which the last is of ranks."""
        header = struct.pack("iN" + 3 * "NNi", 5, 0, 0, 0, 0, 12, 0, 1, 12, 0, 2)
        (self.dir / "apinfo").write_bytes(header + bytes(100))
        self.assert_launches_differ(
            lambda run: self.record_ranks("PMIX_RANK", 2, PALS_APINFO="apinfo", PALS_APID=str(run))
        )
        (self.dir / "store/part-000001.h5").unlink()
        self.assert_incomplete()

    def test_no_size(self):
        self.record_ranks("PMIX_RANK", 3, PMIX_NAMESPACE="job")
        self.assert_parts(3)
        (self.dir / "store/part-000001.h5").unlink()
        self.assert_incomplete()
