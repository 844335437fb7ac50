#!/usr/bin/env python3
"""Checks that `-a all` gives the same bytes on many ranks as on one. See doc/performance.md."""
import argparse
import filecmp
import sys
import tempfile
from pathlib import Path

from measure import ROOT, launcher, measure


def files_of(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--hpcmem", type=Path, default=ROOT / "build/hpcmem")
    parser.add_argument("--ranks", type=int, default=512)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        one, many = Path(scratch, "one"), Path(scratch, "many")
        for result, ranks in ((one, 1), (many, options.ranks)):
            command = [options.hpcmem, "-q", "--stats", "-a", "all", "-o", result, *options.inputs]
            print(measure([*launcher(ranks), *command]).output)
        names = files_of(one)
        same, _, _ = filecmp.cmpfiles(one, many, names, shallow=False)
        different = sorted(set(names + files_of(many)) - set(same))
    if different:
        sys.exit(f"these files differ: {' '.join(different)}")
    print(f"All {len(names)} files are the same on 1 and on {options.ranks} ranks.")


if __name__ == "__main__":
    main()
