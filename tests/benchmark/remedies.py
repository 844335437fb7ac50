#!/usr/bin/env python3
"""Applies each kind of advice, and sets the measured saving beside the foreseen gain."""
import argparse
import csv
import os
import tempfile
from pathlib import Path
from typing import Union

from measure import ROOT, measure, print_table
from slow_programs import PROGRAMS, Program

HPCMEM = os.environ.get("HPCMEM", str(ROOT / "build/hpcmem"))

# These have no cure, or one that needs a machine with several NUMA domains.
UNTIMED = ("stream", "not-memory", "first-touch")


def compare(program: Program, flags: str, folder: Path) -> list[Union[str, float]]:
    arguments = [str(number) for number in program.large]
    seconds = []
    for is_fixed, binary in ((False, folder / "slow"), (True, folder / "fixed")):
        measure(program.build_command(flags, is_fixed, binary))
        seconds.append(measure([binary, *arguments], repeats=2).wall)
    measure([HPCMEM, "record", "-o", folder / "store", "--", folder / "slow", *arguments])
    measure([HPCMEM, "-o", folder / "result", folder / "store"])
    with open(folder / "result/tables/advice.csv", newline="") as file:
        first = next(csv.DictReader(file))
    saving = 100 * (1 - seconds[1] / seconds[0])
    gain = float(first["gain_percent"])
    return [program.kind, first["kind"], first["basis"], *seconds, saving, gain, gain / saving]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flags", default="-O3 -march=native", help="for the compilers")
    parser.add_argument("kinds", nargs="*", help="default: all that have a cure")
    options = parser.parse_args()
    rows = []
    for program in PROGRAMS:
        if program.kind in options.kinds or not (options.kinds or program.kind in UNTIMED):
            with tempfile.TemporaryDirectory() as folder:
                rows.append(compare(program, options.flags, Path(folder)))
    heading = ["Program", "Found", "Basis", "Slow s", "Fixed s", "Saved %", "Gain %", "Ratio"]
    print_table(heading, rows)


if __name__ == "__main__":
    main()
