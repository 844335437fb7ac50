"""A store of very many segments is read in the right order, and planned in little memory."""
import turns
from harness import Case, needs_own_allocator
from test_memory import peak_mebibytes

ORDERED = ["-a", "cache,reuse"]


class ManySegments(Case):
    def test_threads_that_hop_between_parts(self):
        """Each thread has several stretches in each part, and all of them overlap in time."""
        count = 18_000
        expected = self.analyze(turns.write_threads(self.dir / "threads", count, 2), *ORDERED)
        store = self.import_store(turns.write_cores(self.dir / "cores", count, 2, 2), ranks=2)
        self.assertEqual(len(list(store.glob("part-*.h5"))), 2)
        for ranks in (1, 3):
            result = self.analyze(store, *ORDERED, ranks=ranks)
            for name in ("totals", "threads", "reuse"):
                self.assertEqual(result.table(name), expected.table(name))

    @needs_own_allocator
    def test_a_rank_does_not_hold_the_segments_of_others(self):
        count, threads, copies = 2000, 100, 100
        small = self.import_store(turns.write_cores(self.dir / "cores", count, threads, 1))
        large = turns.repeat_store(small, self.dir / "large", copies)
        few, many = (
            self.analyze(store, "-a", "histogram", "--threads", "7", "--stats")
            for store in (small, large)
        )
        self.assertEqual(many.totals()["instructions"], count * copies // threads)
        growth = (peak_mebibytes(many) - peak_mebibytes(few)) * 2**20
        self.assertLess(growth / (count * copies), 50)
