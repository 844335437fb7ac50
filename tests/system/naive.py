"""The analyses, written for clarity and with no regard for speed."""
from collections import Counter, defaultdict

from traces import TOP


def touched(address, size, unit):
    """The start of each aligned unit that an access touches."""
    last = min(address + max(size, 1), TOP) - 1
    return range(address // unit * unit, last + 1, unit)


def totals(threads):
    sums = Counter()
    for kind, _, size in (reference for thread in threads for reference in thread):
        sums.update(
            {
                "instructions": kind == "I",
                "prefetches": kind in "PC",
                "loads": kind in "LM",
                "bytes_read": size * (kind in "LM"),
                "stores": kind in "SM",
                "bytes_written": size * (kind in "SM"),
            }
        )
    return dict(sums)


def lines(processes, line_size):
    """The rows of lines.csv with --top all. `processes` lists each one's references."""
    counts = Counter()
    for process, references in enumerate(processes):
        for kind, address, size in references:
            for line in touched(address, size, line_size) if size or address % line_size else []:
                counts[kind not in "IC", process, line] += 2 if kind == "M" else 1
    order = sorted(counts, key=lambda key: (key[0], -counts[key], key[1], key[2]))
    return [("data" if key[0] else "instr", key[1], key[2], counts[key]) for key in order]


def regions(processes, region_size):
    """The rows of regions.csv."""
    sums = defaultdict(Counter)
    words = defaultdict(set)
    for process, references in enumerate(processes):
        for kind, address, size in references:
            for region in touched(address, size, region_size) if kind not in "IC" else []:
                inside = min(address + size, region + region_size) - max(address, region)
                sums[process, region].update(
                    accesses=2 if kind == "M" else 1,
                    read=inside * (kind in "LM"),
                    written=inside * (kind in "SM"),
                )
                words[process, region].update(touched(max(address, region), inside, 8))
    return [
        (*key, sums[key]["accesses"], 8 * len(words[key]), sums[key]["read"], sums[key]["written"])
        for key in sorted(sums)
    ]
