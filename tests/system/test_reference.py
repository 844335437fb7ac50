"""hpcmem against the output of drmemtrace's own tools."""
import gzip
import re
from collections import Counter

from harness import TRACES, Case, reference_data

# On x86, drmemtrace prints AArch64 addresses with their top 16 bits changed.
LOW_BITS = 2**48 - 1


def read_histogram(path):
    text = path.read_text()
    unique = [int(count) for count in re.findall(r"(\d+) unique cache lines", text)]
    tops = [
        [
            (int(address, 16), int(count))
            for address, count in re.findall(r"(\w+): (\d+)$", section, re.MULTILINE)
        ]
        for section in re.split(r"[id]cache top \d+", text)[1:]
    ]
    return unique, tops


def read_basic_counts(path):
    text = path.read_text()
    phrases = {
        "instructions": r"\(fetched\) instructions",
        "loads": "data loads",
        "stores": "data stores",
        "prefetches": "prefetches",
    }
    return {
        metric: int(re.search(rf"(\d+) total {phrase}", text)[1])
        for metric, phrase in phrases.items()
    }


def read_reuse_bins(path):
    """The peer's distances in power-of-two bins, and its number of first touches."""
    text = gzip.decompress(path.read_bytes()).decode() if path.suffix == ".gz" else path.read_text()
    aggregate = text.split("Reuse distance tool results for shard")[0]
    bins = Counter()
    for distance, count in re.findall(r"^ *(\d+) +(\d+) +[\d.]+%", aggregate, re.MULTILINE):
        bins[int(distance).bit_length()] += int(count)
    return bins, int(re.search(r"Total accesses: (\d+)", aggregate)[1]) - sum(bins.values())


class Reference(Case):
    def check_reuse(self, trace):
        [expected] = trace.glob("expected/reuse_distance.txt*")
        bins, first_touches = read_reuse_bins(expected)
        result = self.analyze(trace, "-a", "reuse", "--reuse", "all", "--no-symbols", ranks=2)
        self.assertEqual(
            [int(row["count"]) for row in result.table("reuse")],
            [bins[n] for n in range(max(bins) + 1)],
        )
        self.assertEqual(result.totals()["cold_accesses"], first_touches)

    def check_histogram(self, trace, line_size):
        result = self.analyze(trace, "-line_size", line_size, "--top", "all", "--no-symbols")
        totals = result.totals()
        unique, tops = read_histogram(trace / f"expected/histogram.{line_size}.txt")
        self.assertEqual([totals["icache_lines"], totals["dcache_lines"]], unique)
        for stream, top in zip(["instr", "data"], tops, strict=True):
            ours = {
                int(row["address"], 16) & LOW_BITS: int(row["count"])
                for row in result.table("lines")
                if row["stream"] == stream
            }
            # The peer orders ties at random: compare the counts, then look each address up.
            self.assertEqual(list(ours.values())[:10], [count for _, count in top])
            self.assertEqual([(address, ours[address & LOW_BITS]) for address, _ in top], top)
        expected = read_basic_counts(trace / "expected/basic_counts.txt")
        self.assertEqual({metric: totals[metric] for metric in expected}, expected)

    def check_folder(self, folder, least):
        traces = sorted(path.parent for path in folder.glob("*/expected"))
        self.assertGreaterEqual(len(traces), least)
        for trace in traces:
            with self.subTest(trace.name):
                self.check_histogram(trace, 64)
                self.check_histogram(trace, 128)
                if "filtered" not in trace.name:
                    self.check_reuse(trace)

    def test_own_traces(self):
        self.check_folder(TRACES, 6)

    def test_public_traces(self):
        self.check_folder(reference_data() / "public/drmemtrace", 1)

    def test_top_lines_are_named(self):
        result = self.analyze(TRACES / "falseshare_zip", "-I", TRACES / "bin", "-report_top", 1)
        self.assertEqual(
            [(row["module"], row["symbol"]) for row in result.table("lines")],
            [
                ("/build/app/bin/falseshare", "worker; _fini"),
                ("/build/app/bin/falseshare", "packed"),
            ],
        )
