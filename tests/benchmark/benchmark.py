#!/usr/bin/env python3
"""Whole-process CPU time of hpcmem beside drmemtrace, on real traces. See doc/performance.md.

With DRRUN naming DynamoRIO's drrun, missing traces are recorded and drmemtrace is the peer.
Without it, lackey records them, and the peer is baseline.c, a plain hash map.
"""
import argparse
import csv
import os
import re
import resource
import shlex
import shutil
import statistics
import struct
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence, Union

Command = Sequence[Union[str, Path]]

HERE = Path(__file__).resolve().parent
ONE_MACHINE = HERE.parents[1] / "jobs/one-machine.sh"
DRRUN = os.environ.get("DRRUN", "")

WORKLOADS = {
    "stencil": ["100", "5"],
    "spmv": ["100000", "6"],
    "chase": ["20", "5000000"],
    "threaded": ["1000000", "6"],
    "compiler": [],
}


@dataclass
class Cost:
    cpu: float
    wall: float
    output: str


def measure(command: Command, repeats: int = 1) -> Cost:
    """User plus system time of the command and its children; the least of several runs."""
    costs = []
    for _ in range(repeats):
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
        process = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        after, wall = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic() - start
        if process.returncode != 0:
            sys.exit(f"failed: {shlex.join(map(str, command))}\n{process.stdout}")
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        costs.append(Cost(cpu, wall, process.stdout))
    return Cost(min(cost.cpu for cost in costs), min(cost.wall for cost in costs), costs[0].output)


def build_workload(name: str, folder: Path) -> Command:
    if name != "compiler":
        program = folder / f"{name}.bin"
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
            measure([DRRUN, "-t", "drmemtrace", "-offline", "-outdir", unfinished, "--", *program])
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


def benchmark(name: str, hpcmem: Path, folder: Path, repeats: int) -> dict[str, float]:
    trace = obtain_trace(name, folder)
    store, result = folder / "store", folder / "result"
    analyze: Command = [hpcmem, "-q", "--force", "--no-symbols", "-o", result, store]
    peer = measure(
        peer_command(trace, ["-tool", "histogram"]) if DRRUN else baseline_command(trace, folder)
    )
    imported = measure([hpcmem, "import", "--force", "-o", store, trace], repeats)
    histogram = measure([*analyze, "-a", "histogram"], repeats)

    totals = read_totals(result)
    unique = [int(count) for count in re.findall(r"(\d+) unique cache lines", peer.output)]
    if unique != [totals["icache_lines"], totals["dcache_lines"]]:
        sys.exit(f"{name}: the peer counts {unique} unique lines, unlike hpcmem")
    millions = sum(totals[metric] for metric in ("instructions", "loads", "stores")) / 1e6
    return {
        "million references": millions,
        "peer's histogram (s)": peer.cpu,
        "histogram (s)": histogram.cpu,
        "import (s)": imported.cpu,
        "histogram (x peer)": peer.cpu / histogram.cpu,
        "import and histogram (x peer)": peer.cpu / (imported.cpu + histogram.cpu),
    }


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
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    print(f"Peer: {'drmemtrace' if DRRUN else 'a plain hash map, not drmemtrace'}\n")
    print_table(
        {
            name: benchmark(name, options.hpcmem, options.folder.resolve(), options.repeats)
            for name in options.only
        }
    )


if __name__ == "__main__":
    main()
