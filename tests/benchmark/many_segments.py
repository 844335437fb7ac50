#!/usr/bin/env python3
"""Memory and time on a store of a million segments. See doc/performance.md."""
import argparse
import sys
import tempfile
from pathlib import Path
from typing import Union

from measure import ROOT, launcher, measure, print_table

# The system tests' generator. It runs apart, since a child's peak memory starts from its parent's.
GENERATE = """
import pathlib, subprocess, sys, turns
hpcmem, folder = sys.argv[1], pathlib.Path(sys.argv[2])
segments, threads, parts = map(int, sys.argv[3:])
trace = turns.write_cores(folder / "cores", segments // parts, threads, 1)
subprocess.run([hpcmem, "import", "-q", "-o", folder / "part", trace], check=True)
turns.repeat_store(folder / "part", folder / "store", parts)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hpcmem", type=Path, default=ROOT / "build/hpcmem")
    parser.add_argument("--segments", type=int, default=1_000_000)
    parser.add_argument("--threads", type=int, default=64)
    parser.add_argument("--parts", type=int, default=20)
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 3])
    options = parser.parse_args()

    rows: list[list[Union[str, float]]] = []
    with tempfile.TemporaryDirectory() as scratch:
        python = ["env", f"PYTHONPATH={ROOT / 'tests/system'}", sys.executable, "-B"]
        shape = [str(options.segments), str(options.threads), str(options.parts)]
        measure([*python, "-c", GENERATE, options.hpcmem, scratch, *shape])
        analysis = ["-q", "--force", "-a", "histogram", "-o", f"{scratch}/result"]
        jobs = {"info": ["info"], "one thread": [*analysis, "--threads", "0"], "all": analysis}
        for name, arguments in jobs.items():
            for ranks in options.ranks:
                cost = measure([*launcher(ranks), options.hpcmem, *arguments, f"{scratch}/store"])
                rows.append([name, str(ranks), cost.cpu, cost.peak])
    print_table(["job", "ranks", "CPU (s)", "peak of a rank (MiB)"], rows)


if __name__ == "__main__":
    main()
