#!/usr/bin/env python3
"""Times hpcmem on GC logs of 100 MB, beside an older build if HPCMEM_BEFORE names one,
and beside GCViewer if GCVIEWER names its jar.
Usage: gc_logs.py HPCMEM
"""

import gzip
import os
import re
import sys
import tempfile
from pathlib import Path

from measure import Command, measure

SAMPLES = Path(__file__).resolve().parents[1] / "data/gc"
SIZE = 100_000_000
ROUNDS = 9


def repeat_sample(name: str, path: Path) -> None:
    """Its info lines again and again, with shifted times and ids."""
    text = gzip.decompress((SAMPLES / name).read_bytes()).decode()
    lines = re.findall(r"^\[([\d.]+)s\](\[info.*?)(?:GC\((\d+)\)(.*))?$", text, re.M)
    start = next(i for i, line in enumerate(lines) if line[2])
    period, cycles = (
        int(float(lines[-1][0]) / 10 + 1) * 10,
        max(int(line[2] or 0) for line in lines) + 1,
    )
    with path.open("w") as log:
        lap = 0
        while log.tell() < SIZE:
            for time, head, cycle, tail in lines[start if lap else 0 :]:
                number = f"GC({int(cycle) + lap * cycles})" if cycle else ""
                log.write(f"[{float(time) + lap * period:.3f}s]{head}{number}{tail}\n")
            lap += 1


def time_builds(builds: list[Path], log: Path) -> list[float]:
    """The least CPU time of each. They take turns, so that other load hits all alike."""
    commands: list[Command] = [
        [build, "-q", "--force", "-o", log.with_name(f"result{number}"), log]
        for number, build in enumerate(builds)
    ]
    rounds = [[measure(command).cpu for command in commands] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds)]


def main() -> None:
    before, peer = os.environ.get("HPCMEM_BEFORE"), os.environ.get("GCVIEWER")
    builds = [Path(path).resolve() for path in (sys.argv[1], before) if path]
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch) / "gc.log"
        for collector, sample in (("G1", "g1-17-liveness.log.gz"), ("ZGC", "zgc17-default.log.gz")):
            repeat_sample(sample, log)
            ours, *older = time_builds(builds, log)
            report = f"{collector}: {ours:.3f} s, {log.stat().st_size / ours / 1e6:.0f} MB/s"
            if older:
                report += f"; the older build {older[0]:.3f} s: {older[0] / ours:.2f}x"
            if peer:
                summary = Path(scratch) / "summary.csv"
                theirs = measure(["java", "-jar", peer, log, summary, "-t", "SUMMARY"]).cpu
                report += f"; GCViewer {theirs:.1f} s: {theirs / ours:.0f}x"
            print(report)


if __name__ == "__main__":
    main()
