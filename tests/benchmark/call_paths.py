#!/usr/bin/env python3
"""Times a generated set of hpcrun files. Usage: call_paths.py HPCMEM [THREADS]"""

import filecmp
import random
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measure import ROOT, Cost, launcher, measure, print_table

sys.path.append(str(ROOT / "tests/system"))
from hpcrun import PRIMARY, Metric, Thread  # type: ignore[import]  # noqa: E402

MERGED, CONTEXTS, MODULES, THREADS_PER_RANK, VARIETIES = 20_000, 5_000, 20, 8, 100

Node = tuple[int, int, int, int, int]


def grow_tree(generator: random.Random) -> list[Node]:
    nodes = [(1, 0, 0, PRIMARY, 1)]
    for id in range(2, MERGED + 1):
        module, address = generator.randint(1, MODULES), generator.randrange(1 << 20)
        nodes.append((id, generator.randrange(1, id), module, address, 1))
    return nodes


def choose_thread(generator: random.Random, tree: list[Node]) -> Thread:
    """A random part of the tree, with a value on every node."""
    chosen = {1}
    while len(chosen) < CONTEXTS:
        id = generator.randint(1, MERGED)
        while id not in chosen:
            chosen.add(id)
            id = tree[id - 1][1]
    ids = sorted(chosen)[:CONTEXTS]
    modules = [f"/opt/lib{number}.so" for number in range(MODULES)]
    values = {
        id: {0: generator.randrange(1, 10**6) / 1e6}
        for id in generator.sample(ids[1:], CONTEXTS - 1)
    }
    return Thread(
        0, 0, modules, [Metric("CPUTIME (sec)", True)], [tree[id - 1] for id in ids], values
    )


def write_set(folder: Path, count: int) -> list[Path]:
    generator = random.Random(1)
    tree = grow_tree(generator)
    threads = [choose_thread(generator, tree) for _ in range(VARIETIES)]
    packed = [(thread, thread.pack_tree(), thread.pack_values()) for thread in threads]
    paths = []
    for number in range(count):
        thread, *sections = packed[number % VARIETIES]
        thread.rank, thread.number = divmod(number, THREADS_PER_RANK)
        paths.append(thread.write(folder, *sections))
    return paths


def analyze(hpcmem: Path, inputs: list[Path], result: Path, ranks: int = 1) -> Cost:
    listing = result.with_name("inputs.txt")
    listing.write_text("".join(f"{path}\n" for path in inputs))
    return measure([*launcher(ranks), hpcmem, "-q", "--force", "-o", result, f"@{listing}"])


def main() -> None:
    hpcmem = Path(sys.argv[1]).resolve()
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 10_000
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        # A child's peak memory starts at its parent's, so this process must stay small.
        with ProcessPoolExecutor(1) as pool:
            paths = pool.submit(write_set, work, count).result()
        rows: list[list[str | float]] = []
        for inputs in (paths[: count // 10], paths):
            megabytes = sum(path.stat().st_size for path in inputs) / 1e6
            cost = analyze(hpcmem, inputs, work / "one")
            rows.append([f"{len(inputs):,}", megabytes, cost.cpu, megabytes / cost.cpu, cost.peak])
        analyze(hpcmem, paths, work / "seven", ranks=7)
        names = [str(p.relative_to(work / "one")) for p in (work / "one").rglob("*") if p.is_file()]
        _, different, missing = filecmp.cmpfiles(work / "one", work / "seven", names, shallow=False)
        if different or missing:
            sys.exit(f"these differ between 1 and 7 ranks: {different + missing}")
    print_table(["Threads", "MB", "CPU seconds", "MB/s", "Peak MiB"], rows)
    print(f"\nAll {len(names)} files are the same on 1 and 7 ranks.")


if __name__ == "__main__":
    main()
