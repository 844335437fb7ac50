#!/usr/bin/env python3
"""Whole-process CPU time of hpcmem beside drmemtrace, on real traces. See doc/performance.md.

With DRRUN naming DynamoRIO's drrun, missing traces are recorded and drmemtrace is the peer.
Without it, lackey records them, and the peer is baseline.c, a plain hash map.
"""
import argparse
import csv
import os
import re
import shutil
import statistics
import struct
import subprocess
import sys
from pathlib import Path

from measure import Command, Cost, measure, peak_memory

HERE = Path(__file__).resolve().parent
ONE_MACHINE = HERE.parents[1] / "jobs/one-machine.sh"
EXAMPLES = HERE.parents[1] / "jobs/examples"
DRRUN = os.environ.get("DRRUN", "")

WORKLOADS: dict[str, list[str]] = {
    "stencil": ["100", "5"],
    "spmv": ["100000", "6"],
    "chase": ["20", "5000000"],
    "threaded": ["1000000", "6"],
    "compiler": [],
    "mpi": ["500", "4"],
}

# hpcmem's arguments, and the peer's.
LOCALITY = {
    "cache": (
        ["-a", "cache"],
        ["-tool", "cache_simulator", "-cores", "1", "-data_prefetcher", "none"],
    ),
    "reuse": (["-a", "reuse", "--reuse", "all"], ["-tool", "reuse_distance"]),
}
LONGER = 5


def build_workload(name: str, folder: Path) -> Command:
    program = folder / f"{name}.bin"
    if name == "mpi":
        measure(["mpicc", "-O2", "-g", "-fopenmp", EXAMPLES / "stencil.c", "-o", program])
        return [program, *WORKLOADS[name]]
    if name != "compiler":
        measure(["gcc", "-O2", "-g", "-pthread", HERE / f"workloads/{name}.c", "-o", program])
        return [program, *WORKLOADS[name]]
    measure(["gcc", "-E", HERE / "workloads/spmv.c", "-o", folder / "spmv.i"])
    compiler = measure(["gcc", "-print-prog-name=cc1"]).output.strip()
    return [compiler, "-quiet", "-O1", folder / "spmv.i", "-o", os.devnull]


def record_with_lackey(program: Command, trace: Path) -> None:
    """Writes drmemtrace's format, so that the rest of the benchmark is the same."""
    types = {b"I ": [10], b" L": [0], b" S": [1], b" M": [0, 1]}
    record = struct.Struct("<HHQ").pack
    lackey: Command = ["valgrind", "-q", "--tool=lackey", "--trace-mem=yes", *program]
    with open(trace / "lackey.trace.gz", "wb") as file, subprocess.Popen(
        ["gzip", "-1"], stdin=subprocess.PIPE, stdout=file
    ) as gzip, subprocess.Popen(lackey, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as log:
        assert gzip.stdin and log.stderr
        gzip.stdin.write(record(25, 0, 1) + record(22, 4, 1) + record(24, 4, 1))
        for line in log.stderr:
            for kind in types.get(line[:2], []):
                address, size = line[3:].split(b",")
                gzip.stdin.write(record(kind, int(size), int(address, 16)))
        gzip.stdin.write(record(26, 0, 0))


def obtain_trace(name: str, folder: Path) -> Path:
    trace = folder / (name if DRRUN else f"{name}-lackey")
    if not trace.exists():
        print(f"recording {name}", file=sys.stderr)
        unfinished = folder / "unfinished"
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir()
        program = build_workload(name, folder)
        if DRRUN:
            traced: Command = [DRRUN, "-t", "drmemtrace", "-offline", "-outdir", unfinished, "--"]
            if name == "mpi":
                threads = ["env", "OMP_NUM_THREADS=2", "OMP_WAIT_POLICY=passive"]
                first_rank: Command = ["mpirun", "-n", "1", *program, ":", "-n", "1"]
                traced = [*threads, ONE_MACHINE, *first_rank, *traced]
            measure([*traced, *program])
            measure(peer_command(next(unfinished.iterdir()), ["-tool", "basic_counts"]))
        else:
            record_with_lackey(program, unfinished)
        unfinished.rename(trace)
    return next(trace.iterdir())


def peer_command(trace: Path, tool: Command) -> Command:
    return [DRRUN, "-t", "drmemtrace", "-indir", trace, "-jobs", "1", *tool]


def baseline_command(trace: Path, folder: Path) -> Command:
    measure(["gcc", "-O2", HERE / "baseline.c", "-o", folder / "baseline"])
    return ["sh", "-c", 'gzip -dc "$0" | "$1"', trace, folder / "baseline"]


def read_totals(result: Path) -> dict[str, int]:
    with open(result / "tables/totals.csv", newline="") as file:
        return {row["metric"]: int(row["value"]) for row in csv.DictReader(file)}


def measure_peer(trace: Path, tool: Command, limit: int) -> Cost:
    """A run that is stopped at the CPU limit makes the ratio a lower bound."""
    stopping = f'ulimit -c 0; ulimit -t {limit}; "$@" || [ $? -gt 128 ]'
    return measure(["sh", "-c", stopping, "sh", *peer_command(trace, tool)])


class Benchmark:
    def __init__(self, name: str, options: argparse.Namespace):
        self.options = options
        self.folder: Path = options.folder.resolve()
        self.trace = obtain_trace(name, self.folder)
        self.store, self.result = self.folder / "store", self.folder / "result"

    def run_import(self, copies: int = 1) -> Cost:
        """Copies of a trace in one folder are one thread that runs that many times as long."""
        trace = self.trace
        if copies > 1:
            trace = self.folder / "repeated"
            shutil.rmtree(trace, ignore_errors=True)
            trace.mkdir()
            source = max(
                [self.trace, *self.trace.glob("trace/*")], key=lambda file: file.stat().st_size
            )
            for copy in range(copies):
                shutil.copy(source, trace / f"{copy}.trace")
        command: Command = [self.options.hpcmem, "import", "--force", "-o", self.store, trace]
        return measure(command, self.options.repeats if copies == 1 else 1)

    def analyze(self, *arguments: str, ranks: int = 1) -> Cost:
        launcher: Command = [ONE_MACHINE, "mpirun", "-n", str(ranks)] if ranks > 1 else []
        common: Command = [self.options.hpcmem, "-q", "--force", "-o", self.result, self.store]
        return measure([*launcher, *common, *arguments], self.options.repeats)

    def against_peer(self) -> dict[str, float]:
        peer = measure(
            peer_command(self.trace, ["-tool", "histogram"])
            if DRRUN
            else baseline_command(self.trace, self.folder)
        )
        imported = self.run_import()
        histogram = self.analyze("--no-symbols", "-a", "histogram")
        totals = read_totals(self.result)
        unique = [int(count) for count in re.findall(r"(\d+) unique cache lines", peer.output)]
        if unique != [totals["icache_lines"], totals["dcache_lines"]]:
            sys.exit(f"{self.trace}: the peer counts {unique} unique lines, unlike hpcmem")
        millions = sum(totals[metric] for metric in ("instructions", "loads", "stores")) / 1e6
        rows = {
            "million references": millions,
            "histogram, peer (s)": peer.cpu,
            "histogram (s)": histogram.cpu,
            "import (s)": imported.cpu,
            "**histogram (x peer)**": peer.cpu / histogram.cpu,
            "**import and histogram (x peer)**": peer.cpu / (imported.cpu + histogram.cpu),
            "**default run (x peer's histogram)**": peer.cpu / self.analyze().cpu,
        }
        for name, (arguments, tool) in LOCALITY.items():
            ours = self.analyze("--no-symbols", *arguments)
            rows[f"{name} (s)"] = ours.cpu
            if DRRUN:
                theirs = measure_peer(self.trace, tool, self.options.peer_limit)
                rows[f"{name}, peer (s)"] = theirs.cpu
                rows[f"**{name} (x peer)**"] = theirs.cpu / ours.cpu
        return rows

    def peak_memory(self, arguments: list[str]) -> float:
        return peak_memory(self.analyze("--no-symbols", "--stats", *arguments))

    def scaling(self) -> dict[str, float]:
        self.run_import()
        short = {name: self.peak_memory(arguments) for name, (arguments, _) in LOCALITY.items()}
        self.run_import(LONGER)
        rows = {}
        for name, (arguments, _) in LOCALITY.items():
            one, two = (self.analyze("--no-symbols", *arguments, ranks=n).wall for n in (1, 2))
            rows[f"{name}, one rank (s)"] = one
            rows[f"**{name}, two ranks (x one)**"] = one / two
            rows[f"{name}, peak (MiB)"] = self.peak_memory(arguments)
            rows[f"{name}, peak on the single trace (MiB)"] = short[name]
        return rows


def print_table(columns: dict[str, dict[str, float]]) -> None:
    print(f"| | {' | '.join(columns)} | geometric mean |\n|---|{'--:|' * (len(columns) + 1)}")
    for row in next(iter(columns.values())):
        values = [column[row] for column in columns.values()]
        cells = [
            f"{value:.{2 if value < 10 else 1}f}"
            for value in values + [statistics.geometric_mean(values)]
        ]
        print(f"| {row} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="keeps the traces between runs; needs 3 GB")
    parser.add_argument("--hpcmem", type=Path, default=HERE.parents[1] / "build/hpcmem")
    parser.add_argument("--repeats", type=int, default=3, help="runs of hpcmem; the peer runs once")
    usual = [name for name in WORKLOADS if DRRUN or name != "mpi"]
    parser.add_argument("--only", nargs="+", choices=usual, default=usual)
    parser.add_argument("--peer-limit", type=int, default=150, help="CPU seconds per peer run")
    parser.add_argument("--scaling", action="store_true", help="two ranks beside one, no peer")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    if not options.scaling:
        print(f"Peer: {'drmemtrace' if DRRUN else 'a plain hash map, not drmemtrace'}\n")
    method = Benchmark.scaling if options.scaling else Benchmark.against_peer
    print_table({name: method(Benchmark(name, options)) for name in options.only})


if __name__ == "__main__":
    main()
