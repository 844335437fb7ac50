#!/usr/bin/env python3
"""Whole-process CPU time of hpcmem beside drmemtrace, on real traces. See doc/performance.md.

With DRRUN naming DynamoRIO's drrun, drmemtrace is the peer. Without it, the peer is baseline.c, a
plain hash map. HPCMEM_BEFORE may name an earlier build of hpcmem, which then runs alongside.
"""
import argparse
import os
import re
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean
from typing import Optional, Union

from measure import ROOT, Command, Cost, launcher, measure, print_table, read_totals
from real_traces import DRRUN, HERE, WORKLOADS, obtain_trace, peer_command

DEFAULT_RUN, WITH_IMPORT, RECORDED_RUN = "default run", "import and histogram", "recorded run"
ANALYSES: dict[str, list[str]] = {
    "histogram": ["--no-symbols", "-a", "histogram"],
    "cache": ["--no-symbols", "-a", "cache"],
    "machine": ["--no-symbols", "-a", "cache", "--machine", "zen4"],
    "reuse": ["--no-symbols", "-a", "reuse", "--reuse", "all"],
    DEFAULT_RUN: [],
}
CACHE_SIMULATOR = ["-tool", "cache_simulator", "-cores", "1", "-data_prefetcher", "none"]

# The other kinds of work are set against the peer's histogram.
PEER_TOOLS = {
    "cache": CACHE_SIMULATOR,
    "machine": CACHE_SIMULATOR,
    "reuse": ["-tool", "reuse_distance"],
}
RECORDED = {"stencil": ["100", "10"], "spmv": ["100000", "12"]}
LONGER = 10

Row = list[Union[str, float]]


@dataclass
class Figures:
    own: Cost
    before: Optional[Cost]
    peer: Optional[float] = None


@dataclass
class TraceFigures:
    facts: dict[str, float] = field(default_factory=dict)
    works: dict[str, Figures] = field(default_factory=dict)


def total_size(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files)


class Build:
    """One build of hpcmem, with a store and a result of its own."""

    def __init__(self, program: Path, folder: Path, repeats: int):
        folder.mkdir(exist_ok=True)
        self.program, self.repeats = program.resolve(), repeats
        self.store, self.result = folder / "store", folder / "result"

    def run_import(self, trace: Path) -> Cost:
        return measure([self.program, "import", "--force", "-o", self.store, trace], self.repeats)

    def record(self, name: str) -> None:
        program = self.store.with_name(name)
        measure(["gcc", "-O2", "-g", HERE / f"workloads/{name}.c", "-o", program])
        options: Command = ["--whole", "--force", "-o", self.store]
        measure([self.program, "record", *options, program, *RECORDED[name]])

    def analyze(self, arguments: list[str], ranks: int = 1) -> Cost:
        common: Command = [self.program, "-q", "--force", "-o", self.result, self.store]
        return measure([*launcher(ranks), *common, *arguments], self.repeats)

    def store_size(self) -> int:
        return total_size(list(self.store.iterdir()))


def in_sequence(first: Cost, second: Cost) -> Cost:
    return Cost(first.cpu + second.cpu, first.wall + second.wall, max(first.peak, second.peak), "")


class Benchmark:
    def __init__(self, options: argparse.Namespace):
        self.folder: Path = options.folder.resolve()
        self.peer_limit: int = options.peer_limit
        self.works: list[str] = options.works
        self.own = Build(options.hpcmem, self.folder / "own", options.repeats)
        self.before: Optional[Build] = None
        if before := os.environ.get("HPCMEM_BEFORE"):
            self.before = Build(Path(before), self.folder / "before", options.repeats)

    def analyze(self, arguments: list[str]) -> Figures:
        figures = Figures(self.own.analyze(arguments), None)
        if self.before and "--machine" not in arguments:
            figures.before = self.before.analyze(arguments)
            # Builds may differ in how they name and delimit scopes.
            scopes = ["experiment.csv"] if "--no-symbols" in arguments else []
            for name in ("tables/totals.csv", *scopes):
                own, earlier = self.own.result / name, self.before.result / name
                if own.read_bytes() != earlier.read_bytes():
                    sys.exit(f"{own} differs from {earlier}")
        return figures

    def peer_histogram(self, trace: Path) -> Cost:
        if DRRUN:
            return measure(peer_command(trace, ["-tool", "histogram"]))
        measure(["gcc", "-O2", HERE / "baseline.c", "-o", self.folder / "baseline"])
        return measure(["sh", "-c", 'gzip -dc "$0" | "$1"', trace, self.folder / "baseline"])

    def peer_tool(self, trace: Path, tool: Command) -> Cost:
        """A run that is stopped at the CPU limit makes the ratio a lower bound."""
        stopping = f'ulimit -c 0; ulimit -t {self.peer_limit}; "$@" || [ $? -gt 128 ]'
        return measure(["sh", "-c", stopping, "sh", *peer_command(trace, tool)])

    def describe_store(self) -> dict[str, float]:
        totals = read_totals(self.own.result)
        references = sum(totals[metric] for metric in ("instructions", "loads", "stores"))
        return {"million references": references / 1e6, "store (MB)": self.own.store_size() / 1e6}

    def against_peer(self, name: str) -> TraceFigures:
        trace = obtain_trace(name, self.folder)
        peer = self.peer_histogram(trace)
        imported = self.own.run_import(trace)
        imported_before = self.before.run_import(trace) if self.before else None
        works = {}
        for work, arguments in ANALYSES.items():
            if work == "histogram" or (work in self.works and (DRRUN or work not in PEER_TOOLS)):
                works[work] = self.analyze(arguments)
                theirs = self.peer_tool(trace, PEER_TOOLS[work]) if work in PEER_TOOLS else peer
                works[work].peer = theirs.cpu
        histogram = works["histogram"]
        works[WITH_IMPORT] = Figures(in_sequence(imported, histogram.own), None, peer.cpu)
        if imported_before and histogram.before:
            works[WITH_IMPORT].before = in_sequence(imported_before, histogram.before)

        self.own.analyze(ANALYSES["histogram"])
        totals = read_totals(self.own.result)
        unique = [int(count) for count in re.findall(r"(\d+) unique cache lines", peer.output)]
        if unique != [totals["icache_lines"], totals["dcache_lines"]]:
            sys.exit(f"{trace}: the peer counts {unique} unique lines, unlike hpcmem")
        facts = self.describe_store()
        if self.before:
            facts["store (% of before)"] = 100 * self.own.store_size() / self.before.store_size()
        if zips := sorted(trace.glob("trace/*.trace.zip")):
            facts["store (% of the zip)"] = 100 * self.own.store_size() / total_size(zips)
            floor = self.own.program.parent / "tests/floor"
            facts["inflating the zip (s)"] = measure([floor, *zips], self.own.repeats).cpu
        return TraceFigures(facts, works)

    def recorded(self, name: str) -> TraceFigures:
        self.own.record(name)
        figures = Figures(self.own.analyze([]), None)
        return TraceFigures(self.describe_store(), {RECORDED_RUN: figures})

    def print_scaling(self, name: str) -> None:
        """Copies of a trace in one folder are one thread that runs that many times as long."""
        trace = obtain_trace(name, self.folder)
        files = sorted(trace.glob("trace/*.trace.zip")) or [trace]
        repeated = self.folder / "repeated"
        shutil.rmtree(repeated, ignore_errors=True)
        repeated.mkdir()
        longest = max(files, key=lambda file: file.stat().st_size)
        for copy in range(LONGER):
            shutil.copy(longest, repeated / f"{copy}.trace")
        measure([self.own.program, "import", "--force", "-o", self.own.store, repeated])
        shutil.rmtree(repeated)
        rows: list[Row] = []
        for work, arguments in ANALYSES.items():
            one, two = (self.own.analyze(arguments, ranks) for ranks in (1, 2))
            rows.append([work, one.wall, one.wall / two.wall, one.peak])
        title = f"One thread, {LONGER} times as long"
        print_table([title, "one rank (s)", "two ranks (x one)", "peak (MiB)"], rows)

    def print_start_up(self) -> None:
        self.own.run_import(ROOT / "tests/data/drmemtrace/edges_zip")
        default, bare = self.own.analyze([]).wall, self.own.analyze(["--no-symbols"]).wall
        print(f"\nA tiny store takes {default:.2f} s, and {bare:.2f} s with --no-symbols.")


def mean_and_worst(ratios: list[float]) -> Row:
    return [geometric_mean(ratios), min(ratios)] if ratios else ["", ""]


def print_summary(traces: list[TraceFigures]) -> None:
    rows: list[Row] = []
    for name in traces[0].works:
        works = [trace.works[name] for trace in traces]
        rates = [trace.facts["million references"] / trace.works[name].own.cpu for trace in traces]
        rows.append(
            [
                name,
                *mean_and_worst([work.peer / work.own.cpu for work in works if work.peer]),
                *mean_and_worst([work.before.cpu / work.own.cpu for work in works if work.before]),
                geometric_mean(rates),
                max(work.own.peak for work in works),
            ]
        )
    ratios = [f"x {other}, {kind}" for other in ("peer", "before") for kind in ("mean", "worst")]
    print_table(["Work", *ratios, "million references a second", "peak (MiB)"], rows)


def print_traces(traces: dict[str, TraceFigures]) -> None:
    rows: dict[str, list[float]] = {}
    for trace in traces.values():
        cells = dict(trace.facts)
        for name, work in trace.works.items():
            cells[f"{name} (s)"] = work.own.cpu
            if work.before:
                cells[f"{name}, before (s)"] = work.before.cpu
            if work.peer and (name == "histogram" or name in PEER_TOOLS):
                cells[f"{name}, peer (s)"] = work.peer
        for name, value in cells.items():
            rows.setdefault(name, []).append(value)
    print_summary(list(traces.values()))
    print_table(
        ["", *traces, "mean"], [[name, *row, geometric_mean(row)] for name, row in rows.items()]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the traces between runs; needs 4 GB")
    parser.add_argument("--hpcmem", type=Path, default=ROOT / "build/hpcmem")
    parser.add_argument("--repeats", type=int, default=3, help="runs of hpcmem; the peer runs once")
    usual = [name for name in WORKLOADS if DRRUN or name != "mpi"]
    parser.add_argument("--only", nargs="*", choices=usual, default=usual, help="these traces")
    parser.add_argument(
        "--works", nargs="*", choices=ANALYSES, default=list(ANALYSES), help="beside the histogram"
    )
    parser.add_argument("--peer-limit", type=int, default=150, help="CPU seconds per peer run")
    parser.add_argument("--scaling", action="store_true", help="only two ranks beside one")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)

    benchmark = Benchmark(options)
    if options.scaling:
        benchmark.print_scaling("spmv" if "spmv" in options.only else options.only[0])
        return
    if options.only:
        print(f"Peer: {'drmemtrace' if DRRUN else 'a plain hash map, not drmemtrace'}")
        print_traces({name: benchmark.against_peer(name) for name in options.only})
    print_traces({name: benchmark.recorded(name) for name in RECORDED})
    benchmark.print_start_up()


if __name__ == "__main__":
    main()
