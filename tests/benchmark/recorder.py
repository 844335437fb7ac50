#!/usr/bin/env python3
"""The speed of `hpcmem record` on programs built with `hpcmem cc`. See doc/performance.md."""
import argparse
import os
import re
import tempfile
from pathlib import Path

from measure import Command, measure

HERE = Path(__file__).resolve().parent

# The second run is ten times as long, to show that memory does not grow.
WORKLOADS = {"stencil": ("100", 3), "spmv": ("100000", 4)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hpcmem", type=Path, default=HERE.parents[1] / "build/hpcmem")
    hpcmem = parser.parse_args().hpcmem
    # The program and the recorder share one core.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print("| | million accesses | million per CPU second | x native | store (MiB) | peak (MiB) |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        plain, rebuilt, store = (Path(scratch) / name for name in ("plain", "rebuilt", "store"))
        for name, (size, steps) in WORKLOADS.items():
            build: Command = ["gcc", "-O2", "-g", HERE / f"workloads/{name}.c", "-o"]
            measure([*build, plain])
            measure([hpcmem, "cc", *build, rebuilt])
            for arguments in ([size, str(steps)], [size, str(10 * steps)]):
                record: Command = [hpcmem, "record", "--force", "-o", store, rebuilt, *arguments]
                cost = measure(["/usr/bin/time", "-f", "peak %M", *record], repeats=3)
                [count] = re.findall(r"recorded ([\d,]+)", cost.output)
                [peak] = re.findall(r"peak (\d+)", cost.output)
                millions = int(count.replace(",", "")) / 1e6
                stored = sum(part.stat().st_size for part in store.iterdir()) / 2**20
                print(
                    f"| {name} | {millions:.0f} | {millions / cost.cpu:.1f} "
                    f"| {cost.cpu / measure([plain, *arguments]).cpu:.0f} | {stored:.1f} "
                    f"| {int(peak) / 1024:.0f} |"
                )


if __name__ == "__main__":
    main()
