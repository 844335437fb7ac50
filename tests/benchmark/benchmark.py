#!/usr/bin/env python3
"""Whole-process CPU time of hpcmem beside drmemtrace, on real traces. See doc/performance.md.

With DRRUN naming DynamoRIO's drrun, drmemtrace is the peer. Without it, the peer is baseline.c, a
plain hash map.
"""
import argparse
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from measure import ROOT, Command, Cost, launcher, measure, print_table, read_totals
from real_traces import DRRUN, HERE, WORKLOADS, obtain_trace, peer_command

WITH_IMPORT = "import and histogram"
ANALYSES: dict[str, list[str]] = {
    "histogram": ["--no-symbols", "-a", "histogram"],
    "cache": ["--no-symbols", "-a", "cache"],
    "reuse": ["--no-symbols", "-a", "reuse", "--reuse", "all"],
    "default run": [],
}
# The other kinds of work are set against the peer's histogram.
PEER_TOOLS = {
    "cache": ["-tool", "cache_simulator", "-cores", "1", "-data_prefetcher", "none"],
    "reuse": ["-tool", "reuse_distance"],
}
LONGER = 10


@dataclass
class Figures:
    cpu: float
    peak: float
    peer: float
    floor: float


@dataclass
class TraceFigures:
    million_references: float
    store_percent: float
    works: dict[str, Figures]


def measure_peer(trace: Path, tool: Command, limit: int) -> Cost:
    """A run that is stopped at the CPU limit makes the ratio a lower bound."""
    stopping = f'ulimit -c 0; ulimit -t {limit}; "$@" || [ $? -gt 128 ]'
    return measure(["sh", "-c", stopping, "sh", *peer_command(trace, tool)])


def total_size(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files)


class Benchmark:
    def __init__(self, name: str, options: argparse.Namespace):
        self.options = options
        self.folder: Path = options.folder.resolve()
        self.trace = obtain_trace(name, self.folder)
        self.files = sorted(self.trace.glob("trace/*.trace.zip")) or [self.trace]
        self.store, self.result = self.folder / "store", self.folder / "result"

    def run_import(self, trace: Path, repeats: int) -> Cost:
        return measure([self.options.hpcmem, "import", "--force", "-o", self.store, trace], repeats)

    def analyze(self, arguments: list[str], ranks: int = 1) -> Cost:
        common: Command = [self.options.hpcmem, "-q", "--force", "-o", self.result, self.store]
        return measure([*launcher(ranks), *common, *arguments], self.options.repeats)

    def floor(self, files: list[Path]) -> float:
        if files[0].suffix == ".gz":
            return measure(["gzip", "-t", *files]).cpu
        return measure(
            [self.options.hpcmem.parent / "tests/floor", *files], self.options.repeats
        ).cpu

    def peer_histogram(self) -> Cost:
        if DRRUN:
            return measure(peer_command(self.trace, ["-tool", "histogram"]))
        measure(["gcc", "-O2", HERE / "baseline.c", "-o", self.folder / "baseline"])
        return measure(["sh", "-c", 'gzip -dc "$0" | "$1"', self.trace, self.folder / "baseline"])

    def against_peer(self) -> TraceFigures:
        peer = self.peer_histogram()
        imported = self.run_import(self.trace, self.options.repeats)
        parts = sorted(self.store.iterdir())
        floor = self.floor(parts)
        works = {}
        for name, arguments in ANALYSES.items():
            if name in PEER_TOOLS and not DRRUN:
                continue
            ours, theirs = self.analyze(arguments), peer
            if name in PEER_TOOLS:
                theirs = measure_peer(self.trace, PEER_TOOLS[name], self.options.peer_limit)
            works[name] = Figures(ours.cpu, ours.peak, theirs.cpu, floor)
            if name == "histogram":
                peak, both_floors = max(ours.peak, imported.peak), floor + self.floor(self.files)
                works[WITH_IMPORT] = Figures(ours.cpu + imported.cpu, peak, peer.cpu, both_floors)

        totals = read_totals(self.result)
        unique = [int(count) for count in re.findall(r"(\d+) unique cache lines", peer.output)]
        if unique != [totals["icache_lines"], totals["dcache_lines"]]:
            sys.exit(f"{self.trace}: the peer counts {unique} unique lines, unlike hpcmem")
        millions = sum(totals[metric] for metric in ("instructions", "loads", "stores")) / 1e6
        return TraceFigures(millions, 100 * total_size(parts) / total_size(self.files), works)

    def print_scaling(self) -> None:
        """Copies of a trace in one folder are one thread that runs that many times as long."""
        repeated = self.folder / "repeated"
        shutil.rmtree(repeated, ignore_errors=True)
        repeated.mkdir()
        for copy in range(LONGER):
            shutil.copy(
                max(self.files, key=lambda file: file.stat().st_size), repeated / f"{copy}.trace"
            )
        self.run_import(repeated, 1)
        shutil.rmtree(repeated)
        costs = {
            name: [self.analyze(ANALYSES[name], ranks) for ranks in (1, 2)] for name in ANALYSES
        }
        print_table(
            [
                f"One thread, {LONGER} times as long",
                "one rank (s)",
                "two ranks (x one)",
                "peak (MiB)",
            ],
            [(name, one.wall, one.wall / two.wall, one.peak) for name, (one, two) in costs.items()],
        )

    def print_start_up(self) -> None:
        self.run_import(ROOT / "tests/data/drmemtrace/edges_zip", 1)
        default, bare = self.analyze([]).wall, self.analyze(["--no-symbols"]).wall
        print(f"\nA tiny store takes {default:.2f} s, and {bare:.2f} s with --no-symbols.")


def print_summary(traces: list[TraceFigures]) -> None:
    rows = []
    for name in traces[0].works:
        works = [trace.works[name] for trace in traces]
        ratios = [work.peer / work.cpu for work in works]
        rate = geometric_mean(trace.million_references / trace.works[name].cpu for trace in traces)
        distance = geometric_mean(work.cpu / work.floor for work in works)
        rows.append(
            (
                name,
                geometric_mean(ratios),
                min(ratios),
                rate,
                max(work.peak for work in works),
                distance,
            )
        )
    heading = [
        "x peer, mean",
        "x peer, worst",
        "million references a second",
        "peak (MiB)",
        "x floor",
    ]
    print_table(["Work", *heading], rows)


def print_traces(traces: dict[str, TraceFigures]) -> None:
    figures = list(traces.values())
    rows = {
        "million references": [trace.million_references for trace in figures],
        "store (% of the input)": [trace.store_percent for trace in figures],
        "floor of the store (s)": [trace.works["histogram"].floor for trace in figures],
    }
    for name in figures[0].works:
        rows[f"{name} (s)"] = [trace.works[name].cpu for trace in figures]
        if name == "histogram" or name in PEER_TOOLS:
            rows[f"{name}, peer (s)"] = [trace.works[name].peer for trace in figures]
    print_table(["", *traces], [[name, *values] for name, values in rows.items()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the traces between runs; needs 4 GB")
    parser.add_argument("--hpcmem", type=Path, default=ROOT / "build/hpcmem")
    parser.add_argument("--repeats", type=int, default=3, help="runs of hpcmem; the peer runs once")
    usual = [name for name in WORKLOADS if DRRUN or name != "mpi"]
    parser.add_argument("--only", nargs="+", choices=usual, default=usual)
    parser.add_argument("--peer-limit", type=int, default=150, help="CPU seconds per peer run")
    parser.add_argument("--scaling", action="store_true", help="only two ranks beside one")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)

    if not options.scaling:
        print(f"Peer: {'drmemtrace' if DRRUN else 'a plain hash map, not drmemtrace'}")
        traces = {name: Benchmark(name, options).against_peer() for name in options.only}
        print_summary(list(traces.values()))
        print_traces(traces)
    benchmark = Benchmark("spmv" if "spmv" in options.only else options.only[0], options)
    benchmark.print_scaling()
    benchmark.print_start_up()


if __name__ == "__main__":
    main()
