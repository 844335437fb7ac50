#!/usr/bin/env python3
"""Memory and time on large footprints, with and without --memory. See doc/performance.md."""
import argparse
import sys
import tempfile
from pathlib import Path
from typing import Union

from measure import ROOT, Cost, launcher, measure, print_table, read_totals

STRIDES = {"dense": 64, "one line per page": 4096}
RANKS = 8


class Footprints:
    def __init__(self, hpcmem: Path, folder: Path):
        self.hpcmem, self.writer = hpcmem, folder / "footprint"
        self.store, self.result = folder / "store", folder / "result"
        source = ROOT / "tests/programs/footprint.c"
        measure(["cc", "-O2", "-D_GNU_SOURCE", "-o", self.writer, source])

    def write(self, lines: int, stride: int, sweeps: int) -> None:
        script = f'"$0" {lines} {stride} {sweeps} | "$1" import --force -o "$2" -'
        measure(["sh", "-c", script, self.writer, self.hpcmem, self.store])

    def analyze(self, ranks: int, memory: str) -> Cost:
        options = ["-q", "--force", "-a", "histogram,regions,cache", "--memory", memory]
        return measure([*launcher(ranks), self.hpcmem, *options, "-o", self.result, self.store])

    def quarter(self, lines: int, stride: int) -> list[float]:
        self.write(lines, stride, 1)
        alone = self.analyze(1, "none")
        totals = read_totals(self.result)
        budget = int(alone.peak / 4)
        shared = self.analyze(RANKS, f"{budget}M")
        if read_totals(self.result) != totals or totals["dcache_lines"] != lines:
            sys.exit("the totals are wrong")
        return [alone.cpu, alone.peak, budget, shared.peak]

    def longer(self, lines: int, stride: int, budget: float) -> list[float]:
        """Now every rank touches the whole footprint."""
        self.write(lines, stride, 10)
        alone = self.analyze(1, "none")
        return [alone.cpu, alone.peak, self.analyze(RANKS, f"{budget:.0f}M").peak]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hpcmem", type=Path, default=ROOT / "build/hpcmem")
    parser.add_argument("--lines", type=int, default=100_000_000)
    options = parser.parse_args()

    rows: list[list[Union[str, float]]] = []
    with tempfile.TemporaryDirectory() as scratch:
        footprints = Footprints(options.hpcmem, Path(scratch))
        for name, stride in STRIDES.items():
            short = footprints.quarter(options.lines, stride)
            rows.append([f"{name}, one sweep", *short])
            cpu, peak, shared_peak = footprints.longer(options.lines, stride, short[2])
            rows.append([f"{name}, ten sweeps", cpu, peak, short[2], shared_peak])
    heading = [
        "one rank (CPU s)",
        "its peak (MiB)",
        "--memory (MiB)",
        f"peak of {RANKS} ranks (MiB)",
    ]
    print_table(["", *heading], rows)


if __name__ == "__main__":
    main()
