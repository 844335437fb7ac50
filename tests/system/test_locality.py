"""Caches, reuse distance and sharing, against naive models and on known traces."""
import random
from collections import Counter

import h5py
import naive
import traces
from harness import ROOT, TRACES, Case, rank_counts


class Models(Case):
    def store_of(self, threads):
        """Several importers give short chunks, and so many slice boundaries."""
        for tid, thread in enumerate(threads, 1):
            traces.write_thread(self.dir / "run", 1, tid, thread, ".zip", members=5)
        return self.import_store("run", ranks=9)

    def test_distance_sum_of_a_long_run(self):
        """No test can be that long, so the store only claims it."""
        lines = 70000
        sweep = [step for i in range(lines) for step in [("I", 0, 1), ("L", 64 * (i + 1), 8)]]
        traces.write_thread(self.dir / "run", 1, 1, sweep * 2)
        for tid in range(2, 130):  # A segment of one chunk can claim no more than 2**26.
            traces.write_thread(self.dir / "run", 1, tid, [("I", 0, 1)])
        store = self.import_store("run")
        [short] = self.analyze("--reuse", "all", store).scopes()[:1]
        with h5py.File(store / "part-000000.h5", "r+") as part:
            rows = part["segments"][:]
            rows["instructions"] = 2**26
            part["segments"][:] = rows
        [long] = self.analyze("--reuse", "all", store).scopes()[:1]
        self.assertEqual(int(long["reuse_distance_high"]), lines)
        self.assertEqual(int(long["reuse_distance_sum"]), lines * lines + 2 * lines - 1)
        for metric in ("reuse_distance_sum", "mean_reuse_distance"):
            self.assertEqual(long[metric], short[metric])

    def test_cache(self):
        threads = [traces.random_thread(seed, length) for seed, length in enumerate([90000, 30000])]
        store = self.store_of(threads)
        for geometries in (
            [(1024, 2, 64), (1024, 4, 64), (2**17, 4, 64)],
            [(2**16, 8, 16), (256, 1, 128), (6144, 3, 32)],
            [(512, 8, 64), (2**20, 2, 32), (2**22, 16, 256)],
        ):
            options = [
                f"--{name}={size},{ways},{line}"
                for name, (size, ways, line) in zip(["I1", "D1", "LL"], geometries)
            ]
            expected = [naive.cache_misses(thread, geometries) for thread in threads]
            for ranks in rank_counts(1, 4, 7):
                with self.subTest(options=options, ranks=ranks):
                    rows = self.analyze(store, *options, ranks=ranks).table("threads")
                    self.assertEqual(
                        [
                            {name: int(row[name]) for name in counts}
                            for row, counts in zip(rows, expected)
                        ],
                        expected,
                    )

    def test_reuse(self):
        threads = [traces.random_thread(seed, length) for seed, length in enumerate([60000, 9000])]
        store = self.store_of(threads)
        for mode, line_size in (("data", 64), ("all", 256)):
            every = [
                distance
                for thread in threads
                for distance in naive.reuse_distances(thread, line_size, mode == "all")
            ]
            distances = [distance for distance in every if distance is not None]
            bins = Counter(distance.bit_length() for distance in distances)
            for ranks in (1, 5):
                result = self.analyze(
                    store,
                    "--reuse",
                    mode,
                    "--line-size",
                    line_size,
                    "--D1=4K,4,64",
                    "--LL=96K,6,64",
                    ranks=ranks,
                )
                self.assertEqual(
                    [list(map(int, row.values())) for row in result.table("reuse")],
                    [[2**n // 2, 2**n - 1, bins[n]] for n in range(max(bins) + 1)],
                )
                program = result.scopes()[0]
                self.assertAlmostEqual(
                    float(program["mean_reuse_distance"]), sum(distances) / len(distances)
                )
                for name, size in (("reuses_beyond_d1", 4096), ("reuses_beyond_ll", 96 * 1024)):
                    self.assertEqual(
                        int(program[name]), sum(d * line_size >= size for d in distances)
                    )
                for point in result.table("miss_ratio_curve"):
                    misses = sum(
                        d is None or d * line_size >= int(point["cache_size"]) for d in every
                    )
                    self.assertAlmostEqual(float(point["miss_ratio"]), misses / len(every))

    def test_sharing(self):
        draw = random.Random(1)
        threads = [
            [
                reference
                for _ in range(4000)
                for reference in [
                    ("I", 0x1000, 4),
                    (
                        draw.choice("LLLLLLLSMP"),
                        draw.randrange(400) * 64 + 16 * thread + draw.choice([0] * 20 + [12, 60]),
                        draw.choice([0, 4, 8]),
                    ),
                ]
            ]
            for thread in range(4)
        ]
        store = self.store_of(threads)
        for line_size, minimum in ((64, 12), (256, 44), (32, 1)):
            expected = naive.shared_lines(threads, line_size, minimum)
            self.assertEqual({kind for kind, _ in expected.values()}, {"true", "false"})
            for ranks in (1, 7):
                rows = self.analyze(
                    store, "--sharing-min", minimum, "--line-size", line_size, ranks=ranks
                ).table("sharing")
                self.assertEqual(
                    {int(row["address"], 16): (row["kind"], int(row["threads"])) for row in rows},
                    expected,
                )
                contention = [int(row["contention"]) for row in rows]
                self.assertEqual(contention, sorted(contention, reverse=True))


class Reports(Case):
    def test_falseshare_trace(self):
        """Its threads ran one after the other, so they share nothing until the clock is stopped."""
        store = self.import_store(TRACES / "falseshare_zip")
        self.assertEqual(self.analyze(store, "-a", "sharing").table("sharing"), [])
        with h5py.File(next(store.glob("part-*.h5")), "r+") as part:
            marks, chunks = part["marks"][()], part["chunks"][()]
            marks["value"][marks["kind"] == 1] = chunks["timestamp"][:] = 1
            part["marks"][...], part["chunks"][...] = marks, chunks
        result = self.analyze(store, "-a", "sharing", "-I", TRACES / "bin", ranks=3)
        self.assertEqual(
            [(row["symbol"], row["kind"], row["threads"]) for row in result.table("sharing")],
            [("packed", "false", "4")],
        )
        self.assertEqual(
            [list(row.values())[2:-1] for row in result.table("sharing_threads")],
            [
                [
                    str(thread),
                    str(8 * thread - 8),
                    str(8 * thread - 1),
                    "1000",
                    "1000",
                    "packed",
                    "falseshare.c:14 in worker",
                ]
                for thread in (1, 2, 3, 4)
            ],
        )
        self.assertIn("False sharing on the variable packed: 4 threads", result.summary())
        self.assertNotIn("padded", result.stdout)

    def test_filtered_and_sampled_traces(self):
        records = traces.header(1, 1) + [(traces.MARKER, 14, 1), (traces.INSTRUCTION, 1, 1)]
        sampled = traces.write_records(self.dir, "x", records + traces.footer(1))
        self.assertEqual(self.analyze(sampled).totals()["i1_misses"], 1)
        filtered = TRACES / "chase_filtered_zip"
        for options in ([], ["-a", "all"]):
            result = self.analyze(filtered, *options)
            self.assertRegex(result.summary(), "cache was skipped: [^.]* filtered")
            self.assertNotIn("d1_read_misses", result.totals())
        for options in (["-a", "cache"], ["--reuse", "all"]):
            self.assert_refused([filtered, *options], "needs every reference", "filtered", ranks=2)

    def test_one_window_is_no_sample(self):
        """As from drmemtrace's -trace_for_instrs, whose exit records lie in the next window."""
        body = [(traces.MARKER, 14, 0), (traces.INSTRUCTION, 1, 1), (traces.LOAD, 8, 64)]
        records = traces.header(1, 1) + body + [(traces.MARKER, 14, 1)] + traces.footer(1)
        result = self.analyze(traces.write_records(self.dir, "x", records), "-a", "cache")
        self.assertEqual(result.totals()["d1_read_misses"], 1)

    def test_bad_geometry(self):
        self.assert_refused([TRACES / "edges_zip", "--D1=48K,8,64"], "number of sets", status=2)

    def trace_example(self, name, *edits):
        source = (ROOT / f"jobs/examples/{name}.c").read_text()
        for old, new in edits:
            self.assertIn(old, source)
            source = source.replace(old, new)
        (self.dir / f"{name}.c").write_text(source)
        self.hpcmem("cc", "cc", "-O2", "-g", "-pthread", f"{name}.c", "-o", "app")
        return self.analyze(self.record("./app"), "-a", "all")

    def test_an_interchange_lowers_the_misses(self):
        before = self.trace_example("matrix")
        self.assertIn("do not share the last level", before.methods())
        self.assertRegex(
            before.summary(),
            r"matrix.c:18-19 in sum_matrix, has 262,\d\d\d D1 misses .* the variable matrix",
        )
        after = self.trace_example("matrix", ("matrix[row][column]", "matrix[column][row]"))
        self.assertRegex(after.summary(), r"sum_matrix, has 32,7\d\d D1 misses")

    def test_tutorials_padding(self):
        self.assertIn(
            "False sharing on the variable counters", self.trace_example("counters").summary()
        )
        padded = self.trace_example("counters", ("volatile long", "_Alignas(64) volatile long"))
        self.assertEqual(padded.table("sharing"), [])
        self.assertNotIn("Imbalance", padded.stdout)
