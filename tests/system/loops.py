"""Makes up threads that run random loops, in functions that `main` calls directly or by `relay`."""
import random
from dataclasses import dataclass

import traces
from test_objects import FREE, FUNCTIONS, MALLOC, at_time, call
from traces import TOP

RETURN = 16
NO_HEAP = "elsewhere"
KERNELS = 20
NAMES = ["main", "relay", "begin", "finish", *(f"kernel{n}" for n in range(KERNELS))]
ENTRIES = {name: 0x1000 * number for number, name in enumerate(NAMES, 1)}

# Kernels take these forms in turn.
STEADY, STRIDED, MIXED, BRANCHING = FORMS = range(4)
SMALL_STRIDES = [0, 0, 1, -1, 2, 3, 4, -5, 8, -8]
STRIDES = [*SMALL_STRIDES, 12, -24, 32, 63, 64, -64, 72, 520, 4096, -4096]
HUGE_STRIDES = [2**21 + 8, 2**32 - 1, -(2**32), 2**40 + 1, 2**63, 2**63 - 1]


@dataclass
class Site:
    kind: str
    size: int
    pattern: str
    stride: int
    distance: int  # of an echo from its original


def make_kernel(draw, number, kinds):
    form = number % len(FORMS)
    strides = SMALL_STRIDES if form == STEADY else STRIDES + HUGE_STRIDES
    patterns = ["run"] * 5 + ["echo"] * 3 + ["rows"] + ["scatter"] * 3 * (form >= MIXED)
    sizes = [0, 1, 4, 8, 8, 8, 8, 16, 64, 160] + [600] * (form == STRIDED)
    distances = [0, 8, -8, 100, -250, 1000, 2**16, -(2**17)]
    return [
        Site(*map(draw.choice, (kinds, sizes, patterns, strides, distances)))
        for _ in range([2, 3, 6, 11, 18][number // len(FORMS)])
    ]


def make_kernels(seed, kinds):
    draw = random.Random(seed)
    return [make_kernel(draw, number, kinds) for number in range(KERNELS)]


class Thread:
    """Keeps the drmemtrace records, and each reference with its chain of calls and its object."""

    def __init__(self, tid, seed, kernels):
        self.tid, self.draw, self.kernels = tid, random.Random(seed), kernels
        self.records, self.references, self.paths, self.objects = [], [], [], []
        self.path = ("main",)
        self.heap_start = 2**50 + tid * 0x1234567000
        self.heap = {}
        self.middles = []  # of each loop, as a number of references

    def refer(self, kind, address, size, record_type=None):
        reference = (kind, address % TOP, size)
        self.references.append(reference)
        self.records += (
            [(record_type, size, address)] if record_type else traces.to_records([reference])
        )
        self.paths.append(self.path)
        names = (name for first, (end, name) in self.heap.items() if first <= address % TOP < end)
        self.objects.append(next(names, NO_HEAP))

    def enter(self, function):
        self.refer("I", ENTRIES[self.path[-1]] + 0x800, 5, traces.CALL)
        self.path += (function,)
        self.refer("I", ENTRIES[function], 1)

    def leave(self):
        self.refer("I", ENTRIES[self.path[-1]] + 0xF00, 1, RETURN)
        self.path = self.path[:-1]
        self.refer("I", ENTRIES[self.path[-1]] + 0x805, 1)

    def change_heap(self):
        first = self.heap_start + 200 * self.draw.randrange(6)
        if self.heap.pop(first, None):
            self.records += call(FREE, 0x8, [first])
        if self.draw.random() < 0.8:
            size, caller = self.draw.choice([1, 37, 200, 200]), 0x10 * self.draw.randint(1, 9)
            self.records += call(MALLOC, caller, [size], first)
            self.heap[first] = (first + size, f"app+{caller:#x}")

    def choose_starts(self, count):
        """All in one cache set; or near the heap, a region's edge, and in some loops an end."""
        if self.draw.random() < 0.3:
            return [2**30 + 2**16 * number + self.draw.randrange(16) for number in range(count)]
        anchors = [self.heap_start + 300, self.heap_start + 600, 2**21, 2**32]
        anchors += [0, 0] * (self.draw.random() < 0.4)
        return [self.draw.choice(anchors) + self.draw.randrange(-300, 300) for _ in range(count)]

    def make_columns(self, sites, iterations):
        columns = []
        for number, (site, start) in enumerate(zip(sites, self.choose_starts(len(sites)))):
            if site.pattern == "echo" and columns:
                original = columns[site.stride % len(columns)]
                columns.append([address + site.distance for address in original])
            elif site.pattern == "scatter":
                span = [2**9, 2**11, 2**23, 2**55, 2**64][(number + site.size) % 5]
                steps = (self.draw.randrange(span) for _ in range(iterations))
                columns.append([start + (step << site.stride % 4) for step in steps])
            else:
                row = self.draw.choice([25, 140]) if site.pattern == "rows" else iterations
                columns.append([start + n % row * site.stride for n in range(iterations)])
        return columns

    def run_loop(self):
        """Its middle has a timestamp, which says the loop's number. The heap changes meanwhile."""
        number = len(self.middles) % KERNELS
        sites, entry = self.kernels[number], ENTRIES[f"kernel{number}"]
        iterations = self.draw.randrange(30, 40 + 500 // len(sites))
        iterations += 110 * (number % len(FORMS) == STEADY)
        for turn, addresses in enumerate(zip(*self.make_columns(sites, iterations))):
            if turn == iterations // 2:
                self.records += at_time(2000 + 10 * len(self.middles) + self.tid)
                self.middles.append(len(self.references))
            if self.draw.random() < 0.04:
                self.change_heap()
            for index, (site, address) in enumerate(zip(sites, addresses)):
                if index % 4 == 0:
                    self.refer("I", entry + 0x3A + index // 4 * 15, 15)
                self.refer(site.kind, address, site.size)
            if number % len(FORMS) == BRANCHING and turn % 5 > 1:
                self.refer("I", entry + 0x400, 3)

    def run_kernel(self):
        chain = ["relay"] * self.draw.randrange(2) + [f"kernel{len(self.middles) % KERNELS}"]
        for function in chain:
            self.enter(function)
        self.run_loop()
        for _ in chain:
            self.leave()

    def visit(self, function):
        """Returns the number of references before the function's first."""
        self.enter(function)
        before = len(self.references) - 1
        self.leave()
        return before

    def write(self, folder, members):
        records = traces.header(1, self.tid) + self.records + traces.footer(self.tid)
        traces.write_records(folder, f"app.{self.tid}", records, ".zip", members)


def write_program(case, folder):
    """Gives the trace a binary, which has only the functions' symbols."""
    binary = folder.parent / "app"
    source = "".join(f".type {f},%function\n{f}: .zero 4096\n.size {f},4096\n" for f in NAMES)
    linking = ["-nostdlib", "-static", "-Wl,-e,0x1000,-Ttext=0x1000,--build-id=none"]
    case.run_tool("cc", *linking, "-o", binary, "-x", "assembler", "-", input=source)
    traces.write_modules(folder, [(0, 0x100000, 0, binary)])
    (folder / "raw/funclist.log").write_text(FUNCTIONS)
