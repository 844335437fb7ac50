"""The paths that take runs and loops in bulk, against naive models on seeded random loops."""
import os
from collections import Counter, defaultdict
from dataclasses import dataclass
from unittest import mock

import loops
import naive
import stores
import traces
from harness import Case, rank_counts
from test_contexts import bare
from test_model import lines_of, regions_of

SEED = int(os.environ.get("HPCMEM_SEED", 1))
DATA_METRICS = ["loads", "stores"]
DATA_METRICS += [f"{level}_{kind}_misses" for level in ("d1", "ll") for kind in ("read", "write")]
METRICS = DATA_METRICS + ["instructions", "i1_misses", "ll_instr_misses"]


@dataclass
class Setting:
    geometries: list
    line_size: int
    region_size: int
    reuse: str

    def counting_options(self):
        return [f"--line-size={self.line_size}", f"--region-size={self.region_size}", "--top=all"]

    def options(self):
        caches = zip(["I1", "D1", "LL"], self.geometries)
        options = [f"--{name}={size},{ways},{line}" for name, (size, ways, line) in caches]
        return [*options, f"--reuse={self.reuse}", *self.counting_options()]


TINY = Setting([(64, 1, 32), (128, 2, 32), (1536, 3, 64)], 16, 256, "all")
WAYS_4_12 = Setting([(512, 4, 64), (2048, 4, 128), (3 * 2**13, 12, 64)], 128, 4096, "data")
WAYS_8_16 = Setting([(1024, 8, 64), (2**15, 8, 64), (2**17, 16, 64)], 64, 2**21, "data")
WAYS_12_4 = Setting([(256, 2, 64), (3072, 12, 64), (2**14, 4, 256)], 64, 2**32, "all")
WAYS_16_8 = Setting([(256, 2, 16), (1024, 16, 16), (2**13, 8, 32)], 256, 512, "all")


def costs_by(labels, references, outcomes):
    """Maps each label to its counters. The three lists run side by side."""
    costs = defaultdict(Counter)
    counters = {"I": ["instructions"], "L": ["loads"], "S": ["stores"]}
    for label, (kind, _, _), misses in zip(labels, references, outcomes):
        costs[label].update([*counters.get(kind, []), *misses])
    return costs


def nonzero(costs, metrics):
    found = {(key, name): int(row[name]) for key, row in costs.items() for name in metrics}
    return {key: value for key, value in found.items() if value}


def contexts_of(result):
    paths = {"": ()}
    for row in result.table("contexts"):
        function = bare(row["function"])
        callers = () if function == "main" else paths[row["parent"]]
        paths[row["context"]] = (*callers, function)
        yield paths[row["context"]], row


class Loops(Case):
    def check_counts(self, result, threads, setting):
        process = [reference for thread in threads for reference in thread]
        self.assertLessEqual(naive.totals(threads).items(), result.totals().items())
        self.assertTrue(lines_of(result) == naive.lines([process], setting.line_size))
        self.assertTrue(regions_of(result) == naive.regions([process], setting.region_size))

    def check_locality(self, result, threads, setting):
        """Returns the misses of each reference."""
        outcomes = [list(naive.cache_outcomes(thread, setting.geometries)) for thread in threads]
        for row, misses in zip(result.table("threads"), outcomes, strict=True):
            counts = Counter(name for names in misses for name in names)
            self.assertEqual({name: int(row[name]) for name in counts}, counts)
        distances = [
            distance
            for thread in threads
            for distance in naive.reuse_distances(thread, setting.line_size, setting.reuse == "all")
            if distance is not None
        ]
        bins = Counter(distance.bit_length() for distance in distances)
        self.assertEqual(
            [list(map(int, row.values())) for row in result.table("reuse")],
            [[2**n // 2, 2**n - 1, bins[n]] for n in range(max(bins) + 1)],
        )
        self.assertEqual(int(result.scopes()[0]["reuse_distance_sum"]), sum(distances))
        return [names for misses in outcomes for names in misses]

    def check_sharing(self, result, threads, setting):
        expected = naive.shared_lines(threads, setting.line_size, 16)
        self.assertGreater(len(expected), 3)
        rows = result.table("sharing")
        self.assertEqual(
            {int(row["address"], 16): (row["kind"], int(row["threads"])) for row in rows}, expected
        )

    def check_all(self, result, spans, setting):
        """`spans` has each thread with the slice of its references that was analyzed."""
        threads = [thread.references[span] for thread, span in spans]
        references = [reference for thread in threads for reference in thread]
        self.check_counts(result, threads, setting)
        self.check_sharing(result, threads, setting)
        outcomes = self.check_locality(result, threads, setting)

        objects = [name for thread, span in spans for name in thread.objects[span]]
        self.assertGreater(len(set(objects)), 5)
        found = defaultdict(Counter)
        for row in result.table("objects"):
            name = row["name"] if row["kind"] == "heap" else loops.NO_HEAP
            found[name].update({metric: int(row[metric]) for metric in DATA_METRICS})
        self.assertEqual(
            nonzero(found, DATA_METRICS),
            nonzero(costs_by(objects, references, outcomes), DATA_METRICS),
        )

        # A kernel calls nothing, so its inclusive cost is its own.
        paths = [path for thread, span in spans for path in thread.paths[span]]
        found = dict(contexts_of(result))
        expected = costs_by(paths, references, outcomes)
        kernels = [path for path in expected if path[-1].startswith("kernel")]
        self.assertEqual(
            nonzero({path: found[path] for path in kernels}, METRICS),
            nonzero({path: expected[path] for path in kernels}, METRICS),
        )

    def check_forms(self, store, threads):
        """The store has each form of column, and the specified reader gets the references back."""
        reader = stores.specified_reader()
        seen = Counter()

        def read_columns(*arguments, original=reader["read_columns"]):
            block = original(*arguments)
            seen["echoes"] += len(block) - len({id(column) for column in block})
            return block

        reader["read_columns"] = read_columns
        packed = reader["read_packed"] = mock.Mock(wraps=reader["read_packed"])
        self.assertTrue(stores.references(store, reader) == sum(threads, []))
        self.assertGreater(min(seen["echoes"], packed.call_count), 10)

    def import_threads(self, seed):
        """Thread 1 visits `begin` and `finish` while the others are in the middle of a loop."""
        kernels = loops.make_kernels(seed, "LLLLSSSPC")
        threads = [loops.Thread(tid, 10 * seed + tid, kernels) for tid in (1, 2, 3)]
        visits = {4: "begin", 25: "finish"}
        cuts = []
        for thread in threads:
            for number in range(28):
                if thread.tid == 1 and number - 1 in visits:
                    cuts.append(thread.visit(visits[number - 1]))
                thread.run_kernel()
            thread.write(self.dir / "run", members=8)
        spans = [slice(*cuts)] + [slice(*(t.middles[n] for n in visits)) for t in threads[1:]]
        loops.write_program(self, self.dir / "run")
        # Only many importers give such short threads enough chunks for all ranks.
        [ranks] = rank_counts(11)
        store = self.import_store("run", ranks=ranks)
        chunks = sum(len(part["chunks"]) for part in stores.open_parts(store))
        self.assertGreaterEqual(chunks, ranks)
        return [store], threads, spans

    def analyze_on(self, ranks, *arguments):
        first, *others = (self.analyze(*arguments, ranks=count) for count in rank_counts(*ranks))
        for other in others:
            self.assert_same(first, other)
        return first

    def test_whole_threads(self):
        inputs, threads, _ = self.import_threads(SEED)
        references = [thread.references for thread in threads]
        self.check_forms(inputs[0], references)
        result = self.analyze_on((1, 3, 11), *inputs, "-a", "all", *WAYS_8_16.options())
        self.check_all(result, [(thread, slice(None)) for thread in threads], WAYS_8_16)
        for setting in (TINY, WAYS_12_4):
            with self.subTest(setting):
                options = ["-a", "cache,reuse", *setting.options()]
                self.check_locality(self.analyze_on((1, 3), *inputs, *options), references, setting)

    def test_cuts_inside_loops(self):
        inputs, threads, spans = self.import_threads(SEED + 1)
        inputs += ["--start-at", "begin", "--stop-at", "finish"]
        result = self.analyze_on((1, 3, 11), *inputs, "-a", "all", *WAYS_4_12.options())
        self.check_all(result, list(zip(threads, spans)), WAYS_4_12)

        counted = self.analyze(*inputs, "-a", "histogram,regions", *WAYS_4_12.counting_options())
        self.assertTrue(lines_of(counted) == lines_of(result))
        self.assertTrue(regions_of(counted) == regions_of(result))

    def test_modifies(self):
        """Only lackey's logs have them."""
        kernels = loops.make_kernels(SEED + 2, "LSMM")
        thread = loops.Thread(1, SEED, kernels)
        for _ in kernels:
            thread.run_loop()
        (self.dir / "log").write_text(traces.lackey_log(traces.lackey_lines(thread.references)))
        store = self.import_store("log")
        for setting in (TINY, WAYS_16_8):
            with self.subTest(setting):
                result = self.analyze(store, "-a", "all", *setting.options())
                self.check_counts(result, [thread.references], setting)
                self.check_locality(result, [thread.references], setting)

    def test_a_chunk_that_grows(self):
        """That takes a long segment and many sites. The filler that gives both is cut off."""
        thread = loops.Thread(1, SEED, loops.make_kernels(SEED + 3, "LLS"))
        start = thread.visit("begin")
        for _ in range(loops.KERNELS):
            thread.run_kernel()
        loads = [(traces.LOAD, 8, 64 * site) for site in range(128)]
        filler = [(traces.INSTRUCTION, 1, 0x1100 + 2 * n) for n in range(16)]
        filler = traces.pack([record for fetch in filler for record in (fetch, *loads)])
        path = traces.write_records(self.dir / "run", "app.1", traces.header(1, 1))
        with path.open("ab") as file:
            file.write(filler * (9 * 32 - 1) + traces.pack(thread.records + traces.footer(1)))
        loops.write_program(self, self.dir / "run")
        store = self.import_store("run")
        [sizes] = [part["chunks"]["addresses"].tolist() for part in stores.open_parts(store)]
        self.assertEqual(sizes[:-1], [2**16] * 8)
        self.assertGreater(sizes[-1], 2**16 + 5000)

        options = ["--start-at", "begin", "-a", "all", *WAYS_8_16.options()]
        result = self.analyze(store, *options)
        self.check_counts(result, [thread.references[start:]], WAYS_8_16)
        self.check_locality(result, [thread.references[start:]], WAYS_8_16)
