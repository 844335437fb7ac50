#!/usr/bin/env python3
"""Times the merge of many gcov sets beside gcov-tool. Usage: profile_sets.py HPCMEM [SETS]"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import Cost, measure

OBJECTS, FUNCTIONS, STEPS = 60, 40, 6


def write_object(path: Path, number: int) -> None:
    generator = random.Random(number)
    lines = []
    for function in range(FUNCTIONS):
        lines += [f"static long f{function}(long x)", "{"]
        for _ in range(STEPS):
            lines += [
                f"    for (int i = 0; i < x % {generator.randrange(2, 9)}; i++)",
                f"        if ((x + i) % {generator.randrange(2, 7)} == 0)",
                "            x += i;",
                "    x = (x * 31 + 7) % 1000003;",
            ]
        lines += ["    return x;", "}"]
    lines += [f"long object{number}(long x)", "{"]
    lines += [f"    x = f{function}(x);" for function in range(FUNCTIONS)]
    path.write_text("\n".join(lines + ["    return x;", "}", ""]))


def build(folder: Path) -> None:
    folder.mkdir()
    for number in range(OBJECTS):
        write_object(folder / f"object{number}.c", number)
    declarations = "".join(f"long object{n}(long);\n" for n in range(OBJECTS))
    calls = "".join(f"    x = object{n}(x);\n" for n in range(OBJECTS))
    (folder / "main.c").write_text(
        f"#include <stdlib.h>\n{declarations}int main(int argc, char **argv)\n"
        f"{{\n    long x = atol(argv[1]);\n{calls}    return x < 0;\n}}\n"
    )
    sources = sorted(path.name for path in folder.glob("*.c"))
    subprocess.run(["gcc", "--coverage", "-c", *sources], cwd=folder, check=True)
    subprocess.run(["gcc", "--coverage", *[s[:-1] + "o" for s in sources]], cwd=folder, check=True)


def merge_with_gcov_tool(sets: list[Path], work: Path) -> float:
    """It takes two folders at a time."""
    merged, seconds = sets[0], 0.0
    for number, other in enumerate(sets[1:]):
        target = work / f"chain{number % 2}"
        seconds += measure(["gcov-tool", "merge", merged, other, "-o", target]).cpu
        merged = target
    return seconds


def merge_with_hpcmem(hpcmem: Path, sets: list[Path], work: Path) -> Cost:
    options: list[str | Path] = ["-q", "--force", "-o", work / "result", "-f", "gcda"]
    return measure([hpcmem, *options, work / "build", *sets])


def main() -> None:
    hpcmem = Path(sys.argv[1]).resolve()
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 1000
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        build(work / "build")
        sets = [work / f"sets/rank{rank}" for rank in range(count)]
        for rank, folder in enumerate(sets):
            prefix = {"GCOV_PREFIX": str(folder), "GCOV_PREFIX_STRIP": "99"}
            subprocess.run([work / "build/a.out", str(rank)], env=os.environ | prefix, check=True)

        few = merge_with_hpcmem(hpcmem, sets[: count // 10], work)
        ours = merge_with_hpcmem(hpcmem, sets, work)
        theirs = merge_with_gcov_tool(sets, work)
        for merged in (work / f"chain{count % 2}").iterdir():
            if merged.read_bytes() != (work / "result/gcda" / merged.name).read_bytes():
                sys.exit(f"{merged.name} differs from gcov-tool's")
        size = sum(path.stat().st_size for path in sets[0].iterdir())

    print(f"{count} sets of {size // 1000} kB; the merged files equal gcov-tool's")
    print(
        f"gcov-tool {theirs:.1f} s, hpcmem {ours.cpu:.2f} s of CPU time: {theirs / ours.cpu:.1f}x"
    )
    low, high = few.peak, ours.peak
    print(f"peak memory {low:.0f} MiB for {count // 10} sets, {high:.0f} MiB for all")


if __name__ == "__main__":
    main()
