"""The model of a machine, against naive models and the textbooks."""
# Labels: long
import os
import random
import re

import naive
import traces
from harness import (
    DRRUN,
    HPCMEM,
    PROGRAMS,
    ROOT,
    Case,
    line_of,
    needs_own_tracer,
    only_unsanitized,
    rank_counts,
)

LAST_LEVEL = ("ll_instr_misses", "ll_read_misses", "ll_write_misses")
PLAIN_NUMBERS = {**os.environ, "LC_ALL": "C"}


def options_for(names, geometries):
    return [f"--{name}={','.join(map(str, shape))}" for name, shape in zip(names, geometries)]


def last_level_misses(result):
    return sum(result.totals()[name] for name in LAST_LEVEL)


class Models(Case):
    def test_private_levels(self):
        threads = [traces.random_thread(seed, length) for seed, length in enumerate([70000, 20000])]
        for tid, thread in enumerate(threads, 1):
            traces.write_thread(self.dir / "run", 1, tid, thread, ".zip", members=5)
        store = self.import_store("run")
        for geometries in (
            [(1024, 2, 64), (1536, 12, 64), (2**14, 8, 64), (3 * 7 * 2**12, 7, 64)],
            [(512, 4, 32), (256, 1, 32), (5 * 2**11, 4, 32), (2**20, 16, 32)],
        ):
            options = options_for(["I1", "D1", "L2", "LL"], geometries)
            result = self.analyze(store, *options)
            for row, thread in zip(result.table("threads"), threads):
                expected = naive.machine_misses(thread, geometries, 2048, 4096)
                self.assertEqual({name: int(row[name]) for name in expected}, dict(expected))
            self.assert_additive(result)
            for ranks in rank_counts(2, 5):
                self.assert_same(result, self.analyze(store, *options, ranks=ranks))

    def test_against_drmemtraces_simulator(self):
        """The rules agree on references within one line. With DRRUN, the peer runs again."""
        thread = traces.random_thread(5, 60000, kinds="LLS")
        single_bytes = [(kind, address % 2**47, 1) for kind, address, _ in thread]
        traces.write_thread(self.dir / "run", 1, 1, single_bytes, file_type=traces.NO_ENCODINGS)
        levels = {"L1I": (1024, 2, 64), "L1D": (2048, 4, 64), "LL": (16384, 8, 64)}
        options = options_for(["I1", "D1", "L2"], levels.values())
        totals = self.analyze("run", *options).totals()
        d1_misses = totals["d1_read_misses"] + totals["d1_write_misses"]
        printed = (ROOT / "tests/data/cache_simulator.txt").read_text()
        if DRRUN:
            peer = [DRRUN, "-t", "drmemtrace", "-indir", "run/trace", "-tool", "cache_simulator"]
            for level, (size, ways, _) in levels.items():
                peer += [f"-{level}_size", size, f"-{level}_assoc", ways]
            again = self.run_tool(*peer, "-cores", 1, "-data_prefetcher", "none", env=PLAIN_NUMBERS)
            self.assertEqual(again.stderr, printed)
        self.assertEqual(
            [totals["i1_misses"], d1_misses, totals["l2_misses"]],
            [int(count) for count in re.findall(r"Misses: +(\d+)", printed)],
        )

    def test_cachegrinds_last_level_with_any_number_of_sets(self):
        thread = traces.random_thread(3, 60000)
        traces.write_thread(self.dir / "run", 1, 1, thread, ".zip", members=5)
        store = self.import_store("run", ranks=3)
        geometries = [(1024, 2, 64), (1024, 4, 64), (105 * 1024, 15, 64)]
        expected = naive.cache_misses(thread, geometries)
        for ranks in (1, 3):
            totals = self.analyze(
                store, *options_for(["I1", "D1", "LL"], geometries), ranks=ranks
            ).totals()
            self.assertEqual({name: totals[name] for name in expected}, dict(expected))

    @staticmethod
    def workloads(count):
        """Each thread's addresses, for a last level of 4,096 lines."""
        draw, length = random.Random(count), 96000 // count

        def lookups(lines, first=0):
            return [64 * (first + draw.randrange(lines)) for _ in range(length)]

        def stream(lines, first):
            return [64 * (first + step % lines) for step in range(length)]

        def stencil(thread):
            points = range(thread * length // 3, (thread + 1) * length // 3)
            return [32 * (point % 12000 + 600 * row) for point in points for row in range(3)]

        threads = range(count)
        yield "a table that fits", [lookups(2500) for _ in threads]
        yield "a table that does not", [lookups(12000) for _ in threads]
        yield "private arrays", [stream(6000 // count, 10000 * thread) for thread in threads]
        yield "hot beside streams", [
            lookups(600),
            *(stream(10**5, 10**6 * t) for t in threads[1:]),
        ]
        yield "a stencil", [stencil(thread) for thread in threads]

    def test_shared_level(self):
        geometries = [(2048, 4, 64), (8192, 8, 64), (2**18, 16, 64)]
        options = ["--machine", "zen4", *options_for(["D1", "L2", "LL"], geometries)]
        for count, are_ranks in ((2, False), (8, False), (3, True)):
            for name, threads in self.workloads(count):
                with self.subTest(name, count=count):
                    folder = self.fresh_path()
                    spaces = [1 + number * are_ranks for number in range(count)]
                    for tid, (pid, addresses) in enumerate(zip(spaces, threads), 1):
                        steps = [
                            step
                            for at in addresses
                            for step in (("I", 0, 1), ("L", 2**20 + at, 8))
                        ]
                        traces.write_thread(folder, pid, tid, steps)
                    result = self.analyze(folder, *options)
                    expected = naive.shared_level_misses(threads, spaces, geometries)
                    self.assertAlmostEqual(
                        result.totals()["ll_read_misses"], expected, delta=0.15 * expected
                    )
            self.assertIn(f"Up to {count} threads share", result.methods())
            self.assert_same(result, self.analyze(folder, *options, ranks=3))

    def test_choices(self):
        traces.write_thread(self.dir / "run", 1, 1, traces.random_thread(1, 1000))
        self.assertIn("as in cachegrind", self.analyze("run").methods())
        self.assertIn(
            "LL 105 MiB, 15-way", self.analyze("run", "--machine", "SapphireRapids").methods()
        )
        self.assertNotIn("L2", self.analyze("run", "--machine", "a64fx").methods())
        topology = "pack:2 l3:1(size=20971520) l2:4(size=524288) l1d:1(size=49152) core:1 pu:2"
        self.run_tool("lstopo-no-graphics", "-i", topology, "--of", "xml", "node.xml")
        result = self.analyze("run", "--machine", "node.xml")
        self.assertRegex(result.methods(), "D1 48 KiB, 12-way.*L2 512 KiB.*LL 20 MiB")
        self.assert_same(result, self.analyze("--config", result.folder / "config.xml", "run"))

        text = (self.dir / "node.xml").read_text()
        (self.dir / "node.xml").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
        command = [HPCMEM, "-o", "saved", "--machine", "node.xml", "run"]
        self.run_tool(*command, env={**os.environ, "HWLOC_LIBXML": "0"})
        self.assertIn("D1 48 KiB, 12-way", (self.dir / "saved/experiment.txt").read_text())

        (self.dir / "edited.xml").write_text(re.sub(r' complete_nodeset="\w+"', "", text))
        (self.dir / "cut.xml").write_text(text[:900])
        self.run_tool("lstopo-no-graphics", "-i", "pu:2", "--of", "xml", "bare.xml")
        (self.dir / "text.xml").write_text("<other/>\n")
        for value, phrase in (
            ("zen9", "zen4"),
            ("bare.xml", "no caches"),
            ("text.xml", "cannot read"),
            ("edited.xml", "no complete_nodeset"),
            ("cut.xml", "line "),
        ):
            self.assert_refused(["--machine", value, "run"], value, phrase, status=2)


@needs_own_tracer
class Recorded(Case):
    keeps_machine = True

    def record_threads(self, mode, threads=4):
        self.run_tool("gcc", "-O2", "-g", "-fopenmp", PROGRAMS / "threads.c", "-o", "app")
        environment = {**os.environ, "OMP_NUM_THREADS": str(threads), "OMP_WAIT_POLICY": "passive"}
        return self.record("./app", mode, options=["--whole"], env=environment)

    def test_the_recorded_machine_is_the_default(self):
        store = self.record("true")
        if "machine" not in self.hpcmem("info", store).stdout:
            self.skipTest("hwloc finds no caches here")
        result = self.analyze(store)
        self.assertIn("of the recorded", result.methods())
        self.assertIn("modelled_cycles", result.summary())
        for options in (["--machine", "none"], ["--D1", "32K,8,64"]):
            self.assertIn("as in cachegrind", self.analyze(store, *options).methods())

    @only_unsanitized
    def test_textbook_traffic(self):
        source = PROGRAMS / "traffic.c"
        self.run_tool("gcc", "-O2", "-g", source, "-o", "app")
        store = self.record("./app", options=["--whole"])
        # Three planes and the target's fit in the first last level, and not in the second.
        for size, stencil_reads in (("2M", 16), ("512K", 32)):
            result = self.analyze(
                store, "--machine", "zen4", "--L2", "128K,8,64", "--LL", f"{size},16,64"
            )
            rows = {
                row["function"].split(".")[0]: row
                for row in result.scopes()
                if row["kind"] == "function"
            }
            for name, iterations, expected in (
                ("triad", 4000000, (24, 8)),
                ("streaming_copy", 4000000, (8, 8)),
                ("stencil", 398 * 98 * 98, (stencil_reads, 8)),
            ):
                for metric, figure in zip(("memory_bytes_read", "memory_bytes_written"), expected):
                    found = float(rows[name][metric]) / iterations
                    self.assertAlmostEqual(
                        found, figure, delta=figure / 20, msg=(size, name, metric)
                    )

        def share(name, metric):
            return float(rows[name][metric]) / float(rows[name]["d1_misses"])

        self.assertLess(share("triad", "unhidden_misses"), 0.01)
        self.assertGreater(share("triad", "cold_misses"), 0.99)
        self.assertGreater(share("stencil", "capacity_misses"), 0.9)
        self.assertGreater(share("columns", "conflict_misses"), 0.95)
        self.assertAlmostEqual(float(rows["triad"]["line_use"]), 1, delta=0.02)
        name = f"traffic.c:{line_of(source, 'records')}"
        [records] = [row for row in result.table("objects") if row["name"] == name]
        self.assertAlmostEqual(float(records["line_use"]), 1 / 8, delta=0.01)
        self.assertAlmostEqual(int(records["tlb_misses"]), 4000000 * 8 / 4096, delta=5)
        timeline = result.table("timeline")
        self.assertEqual(
            sum(int(row["memory_bytes_written"]) for row in timeline),
            result.totals()["memory_bytes_written"],
        )
        self.assertGreater(sum(int(row["working_set"]) for row in timeline), 4 * 32000000)

    @only_unsanitized
    def test_threads_share_the_last_level(self):
        options = ["--machine", "zen4", "--LL", "8M,16,64"]
        alone = self.analyze(self.record_threads("sweep", 1), *options)
        store = self.record_threads("sweep")
        together = self.analyze(store, *options)
        self.assertAlmostEqual(
            last_level_misses(together) / last_level_misses(alone), 1, delta=0.25
        )
        self.assertIn("estimated from one in", together.methods())
        foreign = [row for row in together.table("pages") if int(row["size"]) > 5 << 20]
        self.assertEqual(
            [(row["first_thread"], row["main_thread"]) for row in foreign],
            [("0", str(n)) for n in range(4)],
        )
        self.assertEqual([row for row in together.table("sharing") if row["kind"] == "false"], [])
        self.assert_same(together, self.analyze(store, *options, ranks=3))

    def test_sharing_needs_the_same_period(self):
        result = self.analyze(self.record_threads("steps"))
        self.assertIn("on counts (64 B) [false-sharing]", result.summary())
        turns = self.analyze(self.record_threads("turns"))
        self.assertEqual([row for row in turns.table("sharing") if row["symbol"] == "counts"], [])
