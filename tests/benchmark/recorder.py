#!/usr/bin/env python3
"""What `hpcmem record` costs, and how well its bursts stand for a run. See doc/performance.md."""
import argparse
import csv
import itertools
import os
import shutil
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator, Union

from measure import (
    ONE_MACHINE,
    Command,
    Cost,
    launcher,
    measure,
    measure_once,
    print_table,
    read_totals,
)

HERE = Path(__file__).resolve().parent
HPCMEM = os.environ.get("HPCMEM", str(HERE.parents[1] / "build/hpcmem"))

CLOVERLEAF_INPUT = """*clover
 state 1 density=0.2 energy=1.0
 state 2 density=1.0 energy=2.5 geometry=rectangle xmin=0.0 xmax=5.0 ymin=0.0 ymax=2.0
 x_cells=960
 y_cells=960
 xmax=10.0
 ymax=10.0
 initial_timestep=0.04
 max_timestep=0.04
 end_step={steps}
*endclover
"""

Row = list[Union[str, float]]
Loops = dict[tuple[str, ...], dict[str, int]]


@dataclass
class Program:
    name: str
    variable: str  # that names its binary; empty for a workload of this folder
    long_run: str  # about 30 s
    short_run: str  # short enough to be traced whole
    ranks: int = 1
    cores: int = 1  # for one rank and its recorder

    def command(self, arguments: str) -> Command:
        if not self.variable:
            return [build(self.name), *arguments.split()]
        if self.name == "CloverLeaf":
            Path("clover.in").write_text(CLOVERLEAF_INPUT.format(steps=arguments))
            arguments = ""
        return [os.environ[self.variable], *arguments.split()]

    def run(self, tool: Command, command: Command, outer_tool: Command = ()) -> Cost:
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[: self.cores]))
        pin: Command = [ONE_MACHINE, "taskset", "-c", cores]
        if self.ranks > 1:
            pin = [*launcher(self.ranks), "--bind-to", "core"]
        # XSBench fails unless it has the default size, whose checksum it knows.
        return measure_once([*outer_tool, *pin, *tool, *command], int(self.name == "XSBench"))


PROGRAMS = [
    Program("HPCCG", "HPCCG", "190 190 190", "100 100 100"),
    Program("LULESH", "LULESH", "-q -s 45 -i 500", "-q -s 45 -i 250"),
    Program("XSBench", "XSBENCH", "-t 1 -s small -p 500000", "-t 1 -s small -p 100000"),
    Program("CloverLeaf", "CLOVERLEAF", "250", "30"),
    Program("allocate", "", "900", ""),
    Program("HPCCG, two ranks", "HPCCG_MPI", "170 170 170", "", ranks=2),
]


def build(name: str) -> Path:
    measure(["gcc", "-O2", "-g", HERE / f"workloads/{name}.c", "-o", name])
    return Path(name).resolve()


def record(*options: str) -> Command:
    shutil.rmtree("store", ignore_errors=True)
    return [HPCMEM, "record", "-q", *options, "-o", "store", "--"]


def analyze(source: str, *options: str) -> Command:
    return [HPCMEM, "-q", "--force", "-o", "result", *options, source]


def store_mebibytes() -> float:
    return sum(part.stat().st_size for part in Path("store").iterdir()) / 2**20


def read_loops(program: Command) -> Loops:
    """The program's own loops, each without its inner loops. Copies of one loop are added up."""
    with open("result/experiment.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    metrics = [name for name in read_totals(Path("result")) if name in rows[0]]
    loops: Loops = {}
    for row in rows:
        if row["kind"] != "line" or Path(row["module"]).name != Path(program[0]).name:
            continue
        holder = row
        while holder["kind"] not in ("loop", "function"):
            holder = rows[int(holder["parent"])]
        key = (holder["kind"], holder["function"], holder["file"], holder["line"])
        sums = loops.setdefault(key, dict.fromkeys(metrics, 0))
        for name in metrics:
            sums[name] += int(row[name] or 0)
    return loops


def shares(loops: Loops, metric: str) -> dict[tuple[str, ...], float]:
    total = read_totals(Path("result"))[metric]
    return {key: 100 * sums[metric] / total for key, sums in loops.items()}


def accesses(sums: dict[str, int]) -> int:
    return sums["loads"] + sums["stores"]


def overhead(program: Program, pairs: int) -> Iterator[Row]:
    command = program.command(program.long_run)
    times = [
        [program.run([], command).wall, program.run(record(), command).wall] for _ in range(pairs)
    ]
    native = statistics.median(pair[0] for pair in times)
    added = statistics.median(pair[1] - pair[0] for pair in times)
    analysis = measure(analyze("store")).wall
    loops = read_loops(command)
    own_shares = shares(loops, "time_ns")
    covered = sum(own_shares[key] for key, sums in loops.items() if accesses(sums) >= 1000)
    row: Row = [program.name, native, added, native / 10 + 3, store_mebibytes(), analysis]
    row.append(100 * covered / sum(own_shares.values()))

    # Without the kernel's frames, its time goes to the instruction that caused it, as ours does.
    perf = "perf record -q -N -e cpu-clock -F 499 -g --user-callchains -o perf.data".split()
    program.run([], command, perf)
    measure(analyze("perf.data"))
    perf_shares = shares(read_loops(command), "cpu-clock")
    keys = {*own_shares, *perf_shares}
    yield [*row, max(abs(own_shares.get(key, 0) - perf_shares.get(key, 0)) for key in keys)]


def accuracy(program: Program, _: int) -> Iterator[Row]:
    if not program.short_run:
        return
    command = program.command(program.short_run)
    found = []
    for options in (["--whole"], list[str]()):
        # The stack must lie alike in both runs, since conflicts in D1 depend on that.
        program.run(record(*options), command, ["setarch", "-R"])
        measure(analyze("store", "-a", "cache", "--machine", "none", "-f", "csv"))
        found.append(read_loops(command))
    whole, bursts = found
    for key, share in sorted(shares(bursts, "time_ns").items(), key=lambda item: -item[1]):
        if share <= 5:
            break
        row: Row = [f"{program.name} {Path(key[2]).name}:{key[3]}", share]
        for level in ("d1", "ll"):
            for sums in (whole[key], bursts[key]):
                misses = sums[f"{level}_read_misses"] + sums[f"{level}_write_misses"]
                row.append(1000 * misses / max(accesses(sums), 1))
        yield row


def whole_traces(pairs: int) -> Iterator[Row]:
    workloads = (("stencil", "100 100"), ("spmv", "100000 100"))
    for (name, arguments), cores in itertools.product(workloads, (1, 2)):
        program = Program(name, "", "", "", cores=cores)
        command = program.command(arguments)
        costs = [
            (program.run([], command), program.run(record("--whole"), command))
            for _ in range(pairs)
        ]
        measure(analyze("store", "-a", "histogram", "-f", "csv"))
        millions = accesses(read_totals(Path("result"))) / 1e6
        seconds = statistics.median(recorded.wall for _, recorded in costs)
        ratio = statistics.median(recorded.wall / native.wall for native, recorded in costs)
        yield [
            name,
            str(cores),
            millions,
            millions / seconds,
            ratio,
            store_mebibytes(),
            costs[0][1].peak,
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["whole", "overhead", "accuracy"])
    parser.add_argument("--pairs", type=int, default=3)
    parser.add_argument("--only", default="", help="programs whose names start so")
    options = parser.parse_args()
    programs = [
        program
        for program in PROGRAMS
        if program.name.startswith(options.only) and os.environ.get(program.variable or "PATH")
    ]

    def rows_of(part: Callable[[Program, int], Iterator[Row]]) -> list[Row]:
        return [row for program in programs for row in part(program, options.pairs)]

    os.environ["OMP_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        if "whole" in options.parts:
            heading = "|cores|million accesses|million a second|x native|store (MiB)|peak (MiB)"
            print_table(heading.split("|"), list(whole_traces(options.pairs)))
        if "overhead" in options.parts:
            heading = "|native (s)|added (s)|bound (s)|store (MiB)|analysis (s)"
            heading += "|time traced (%)|from perf (points)"
            print_table(heading.split("|"), rows_of(overhead))
        if "accuracy" in options.parts:
            heading = "Loop|time (%)|D1, whole|D1, bursts|LL, whole|LL, bursts"
            print_table(heading.split("|"), rows_of(accuracy))


if __name__ == "__main__":
    main()
