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


class Cache:
    def __init__(self, geometry):
        size, self.ways, self.line_size = geometry
        self.sets = [[] for _ in range(size // self.ways // self.line_size)]

    def misses(self, address, size):
        missed = False
        for line in touched(address, size, self.line_size):
            recent = self.sets[line // self.line_size % len(self.sets)]
            missed |= line not in recent
            recent[:] = ([line] + [other for other in recent if other != line])[: self.ways]
        return missed


def cache_outcomes(thread, geometries):
    """The counters of each reference's misses. `geometries` has I1, D1 and LL."""
    i1, d1, ll = map(Cache, geometries)
    longest = min(geometry[2] for geometry in geometries)
    read = (d1, "d1_read_misses", "ll_read_misses")
    routes = {
        "I": (i1, "i1_misses", "ll_instr_misses"),
        "L": read,
        "M": read,
        "S": (d1, "d1_write_misses", "ll_write_misses"),
    }
    for kind, address, size in thread:
        if kind in routes and routes[kind][0].misses(address, min(size, longest)):
            yield routes[kind][1 : 2 + ll.misses(address, min(size, longest))]
        else:
            yield ()


def cache_misses(thread, geometries):
    """The six counters for one thread."""
    return Counter(name for names in cache_outcomes(thread, geometries) for name in names)


class HashedCache(Cache):
    """A machine's last level. It takes numbers of lines."""

    def misses_line(self, line):
        recent = self.sets[(line * 0x9E3779B97F4A7C15 % TOP >> 32) * len(self.sets) >> 32]
        missed = line not in recent
        recent[:] = ([line] + [other for other in recent if other != line])[: self.ways]
        return missed


def machine_misses(thread, geometries, tlb_entries, page_size):
    """For a thread with private caches: I1, D1, L2 and LL, whose lines are equally long."""
    i1, d1, l2 = map(Cache, geometries[:3])
    ll, line_size = HashedCache(geometries[3]), geometries[3][2]
    tlb = Cache((tlb_entries * page_size, 8, page_size))
    routes = {"I": (i1, "i1", "ll_instr"), "S": (d1, "d1_write", "ll_write")}
    counts, seen = Counter(), set()
    for kind, address, size in (reference for reference in thread if reference[0] in "ILSM"):
        first, name, last_name = routes.get(kind, (d1, "d1_read", "ll_read"))
        if not first.misses(address, min(size, line_size)):
            continue
        counts[f"{name}_misses"] += 1
        for line in touched(address, min(size, line_size), line_size):
            counts["tlb_misses"] += kind != "I" and tlb.misses(line, 1)
            if l2.misses(line, 1):
                counts["l2_misses"] += 1
                counts[f"{last_name}_misses"] += ll.misses_line(line // line_size)
                counts["cold_misses"] += kind != "I" and line not in seen
                seen.update([line] * (kind != "I"))
    return counts


def shared_level_misses(threads, spaces, geometries):
    """Threads of addresses take turns, access by access. `geometries` has D1, L2 and LL."""
    private = [list(map(Cache, geometries[:2])) for _ in threads]
    ll, misses = Cache(geometries[2]), 0
    for turn in zip(*threads):
        for address, space, (d1, l2) in zip(turn, spaces, private):
            if d1.misses(address, 8) and l2.misses(address, 8):
                misses += ll.misses(address + space * (2**40 + 64 * 37), 8)
    return misses


def reuse_distances(thread, line_size, with_instructions):
    """Each reference's distance, or None for a first touch."""
    stack = []
    for kind, address, _ in thread:
        for _ in range({"I": with_instructions, "M": 2}.get(kind, 1)):
            line = address // line_size
            distance = stack.index(line) if line in stack else None
            if distance is not None:
                del stack[distance]
            stack.insert(0, line)
            yield distance


def shared_lines(threads, line_size, minimum):
    """Maps each shared line to its kind and its number of contenders."""
    counts, used, written = defaultdict(Counter), defaultdict(set), defaultdict(set)
    for number, thread in enumerate(threads):
        for kind, address, size in (reference for reference in thread if reference[0] in "LSM"):
            for line in touched(address, size, line_size):
                counts[line][number] += 2 if kind == "M" else 1
            for byte in touched(address, size, 1):
                used[byte // line_size * line_size, number].add(byte)
                if kind != "L":
                    written[byte // line_size * line_size, number].add(byte)
    shared = {}
    for line, by_thread in counts.items():
        rivals = [number for number, count in by_thread.items() if count >= minimum]
        if len(rivals) > 1 and any(written[line, number] for number in rivals):
            overlap = any(
                written[line, a] & used[line, b] for a in rivals for b in rivals if a != b
            )
            shared[line] = ("true" if overlap else "false", len(rivals))
    return shared
