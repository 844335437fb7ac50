"""hpcmem against naive models, on seeded random traces."""
# Labels: quick
import naive
import traces
from harness import Case


def lines_of(result):
    return [
        (row["stream"], int(row["process"]), int(row["address"], 16), int(row["count"]))
        for row in result.table("lines")
    ]


def regions_of(result):
    return [tuple(int(value, 0) for value in row.values()) for row in result.table("regions")]


class Model(Case):
    def check(self, result, processes, line_size=64, region_size=2**21):
        self.assertLessEqual(naive.totals(processes).items(), result.totals().items())
        self.assertTrue(lines_of(result) == naive.lines(processes, line_size))
        regions = naive.regions(processes, region_size)
        self.assertTrue(regions_of(result) == regions)
        self.assertEqual(result.totals()["live_bytes"], sum(row[3] for row in regions))
        self.assertEqual(result.totals()["spanned_bytes"], len(regions) * region_size)
        self.assert_additive(result)

    def test_line_and_region_sizes(self):
        for seed, (line_size, region_size) in enumerate(
            [(64, 2**21), (1, 8), (8, 256), (128, 4096), (2**20, 2**32)]
        ):
            with self.subTest(line_size=line_size):
                thread = traces.random_thread(seed, 8000)
                trace = traces.write_thread(self.dir / str(seed), 1, 1, thread)
                result = self.analyze(
                    trace, "--top", "all", "--line-size", line_size, "--region-size", region_size
                )
                self.check(result, [thread], line_size, region_size)

    def test_processes_with_equal_pids_stay_apart(self):
        threads = [
            traces.random_thread(seed, length) for seed, length in enumerate([200000, 5000, 9000])
        ]
        traces.write_thread(self.dir / "run/node2", 9, 9, threads[0], ".zip", members=5)
        traces.write_thread(self.dir / "run/node2", 9, 10, threads[1], ".gz")
        traces.write_thread(self.dir / "run/node10", 9, 9, threads[2])
        result = self.analyze("run", "--top", "all", ranks=3)
        self.check(result, [threads[0] + threads[1], threads[2]])
        self.assertEqual(
            [int(row["loads"]) for row in result.table("threads")],
            [naive.totals([thread])["loads"] for thread in threads],
        )

        merged = self.analyze("run", "--top", "all", "--merge-processes", ranks=2)
        self.check(merged, [sum(threads, [])])

    def test_lackey_counts_a_modify_twice(self):
        thread = traces.random_thread(5, 20000, kinds="LSM")
        (self.dir / "log").write_text(traces.lackey_log(traces.lackey_lines(thread)))
        self.check(self.analyze("log", "--top", "all"), [thread])

    def test_top_cuts_ties_by_process_and_address(self):
        thread = [("I", 0x1000, 1)] + [("L", 64 * line, 1) for line in range(5000, 0, -1)]
        for pid in (2, 1):
            traces.write_thread(self.dir / f"run/{pid}", pid, pid, thread)
        self.assertEqual(
            lines_of(self.analyze("run", "--top", 3, ranks=2))[2:],
            [("data", 0, 64 * line, 1) for line in (1, 2, 3)],
        )
