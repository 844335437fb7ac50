"""Data objects: variables, heap allocation sites and stacks."""
# Labels: quick
import collections
import random

import traces
from harness import PROGRAMS, TRACES, Case
from traces import ARGUMENT, FUNCTION, INSTRUCTION, LOAD, MARKER, RESULT, RETURN_ADDRESS, STORE

MALLOC, FREE, REALLOC, CALLOC, NEW = range(5)
FUNCTIONS = "".join(
    f"{number},2,0x1,libc.so.6!{name}\n"
    for number, name in enumerate(["malloc", "free", "realloc", "calloc", "_Znwm"])
)


def call(function, caller, arguments, result=None, inside=()):
    records = [(MARKER, FUNCTION, function), (MARKER, RETURN_ADDRESS, caller + 1)]
    records += [(MARKER, ARGUMENT, argument) for argument in arguments] + list(inside)
    return records + (
        [] if result is None else [(MARKER, FUNCTION, function), (MARKER, RESULT, result)]
    )


def touch(address, times, kind=LOAD):
    return [(INSTRUCTION, 4, 0x900), (kind, 8, address)] * times


def at_time(time):
    return [(MARKER, traces.TIMESTAMP, time)]


class Heap(Case):
    def objects(self, threads, *options):
        traces.write_modules(self.dir / "run", [(0, 0x1000, 0, "/app")])
        (self.dir / "run/raw/funclist.log").write_text(FUNCTIONS)
        for tid, records in enumerate(threads, 1):
            traces.write_records(
                self.dir / "run",
                str(tid),
                traces.header(1, tid) + records + traces.footer(tid),
                ".zip",
                4,
            )
        result = self.analyze("run", "-a", "all", *options)
        self.assert_same(result, self.analyze("run", "-a", "all", *options, ranks=5))
        return result

    def test_addresses_are_reused_after_free(self):
        records = touch(0x8000, 1) + call(MALLOC, 0x10, [64], 0x8000) + touch(0x8038, 20)
        records += touch(0x8040, 2) + call(FREE, 0x20, [0x8000]) + touch(0x8000, 4)
        records += call(CALLOC, 0x30, [4, 32], 0x8000) + touch(0x8040, 300)
        records += call(REALLOC, 0x40, [0x8000, 2**60], 0) + touch(0x8000, 1000)
        records += call(REALLOC, 0x40, [0x8000, 512], 0x9000) + touch(0x8000, 8) + touch(0x9100, 70)
        for size in (16, 48):
            inner = touch(0x7000, 16) + call(MALLOC, 0x60, [size], 0xA000) + touch(0x7000, 16)
            records += call(NEW, 0x50, [size], 0xA000, inner) + touch(0xA000, 5)
        result = self.objects([records])
        self.assertEqual(
            {
                row["name"]: (row["kind"], row["size"], row["allocations"], row["loads"])
                for row in result.table("objects")
            },
            {
                "app+0x10": ("heap", "64", "1", "20"),
                "app+0x30": ("heap", "128", "1", "1300"),
                "app+0x40": ("heap", "512", "1", "70"),
                "app+0x50": ("heap", "48", "2", "10"),
                "<unknown>": ("unknown", "", "", "79"),
            },
        )

    def test_other_threads_see_allocations_by_time(self):
        main = at_time(2000) + call(MALLOC, 0x10, [64], 0x8000) + touch(0x8000, 30, STORE)
        main += at_time(4000) + call(FREE, 0x20, [0x8000]) + call(MALLOC, 0x30, [64], 0x8000)
        main += touch(0x9000, 10)
        worker = (
            touch(0x8008, 1) + at_time(3000) + touch(0x8008, 200) + at_time(5000) + touch(0x8008, 7)
        )
        result = self.objects([main, worker])
        self.assertEqual(
            {row["name"]: row["accesses"] for row in result.table("objects")},
            {"app+0x10": "230", "app+0x30": "7", "<unknown>": "11"},
        )
        self.assertIn("False sharing on the heap data allocated at app+0x10", result.summary())

    def test_many_threads_side_by_side(self):
        draw = random.Random(1)
        threads = [at_time(1001) + touch(0x7000, 1) for _ in range(12)]
        live, expected = {}, collections.Counter({"<unknown>": len(threads)})
        for time in range(2000, 3500):
            records = draw.choice(threads)
            records += at_time(time)
            address = 0x8000 + draw.randrange(0x1000)
            if live and draw.random() < 0.4:
                address = draw.choice(list(live))
                records += call(FREE, 0x8, [address])
                del live[address]
            else:
                size, site = draw.choice([1, 2, 24, 100, 700]), 0x10 * draw.randint(1, 30)
                records += call(MALLOC, site, [size], address)
                live = {a: b for a, b in live.items() if b[0] <= address or a >= address + size}
                live[address] = (address + size, f"app+{site:#x}")
            for target in (address, address + 1, 0x8000 + draw.randrange(0x1400)):
                records += touch(target, 1)
                names = [name for first, (end, name) in live.items() if first <= target < end]
                expected[names[0] if names else "<unknown>"] += 1
        table = self.objects(threads).table("objects")
        self.assertEqual({row["name"]: int(row["loads"]) for row in table}, expected)


class Programs(Case):
    def assert_objects_add_up(self, result):
        for metric in ("loads", "bytes_written", "d1_read_misses", "ll_write_misses"):
            self.assertEqual(
                sum(int(row[metric]) for row in result.table("objects")), result.totals()[metric]
            )
        self.assert_additive(result)

    def test_variables_and_stacks(self):
        arguments = [TRACES / "falseshare_zip", "-I", TRACES / "bin"]
        result = self.analyze(*arguments, "-a", "objects,cache", ranks=3)
        self.assert_objects_add_up(result)
        self.assertEqual(
            result.text("experiment.csv"), self.analyze(*arguments).text("experiment.csv")
        )
        objects = {row["name"]: row for row in result.table("objects")}
        self.assertEqual(
            [objects["packed"][name] for name in ("kind", "size", "loads", "stores")],
            ["global", "32", "4001", "4000"],
        )
        self.assertEqual(
            sorted(name for name, row in objects.items() if row["kind"] == "stack"),
            [f"stack of p0.t{thread}" for thread in range(5)],
        )
        loops = [row for row in result.table("object_loops") if row["name"] == "padded"]
        self.assertEqual(
            (loops[0]["loop"], loops[0]["accesses"]), ("falseshare.c:13-15 in worker", "8000")
        )

    def test_fortran_modules_and_commons(self):
        self.run_tool("gfortran", "-O1", "-g", PROGRAMS / "solver.f90", "-o", "app")
        result = self.analyze(self.record_with("lackey", "./app"), "-a", "objects,cache")
        self.assert_objects_add_up(result)
        stores = {row["name"]: int(row["stores"]) for row in result.table("objects")}
        self.assertEqual((stores["solver::sink"], stores["state_"]), (100, 10))
        self.assertGreater(stores["stack of p0.t0"], 1000)

    def test_imbalance_finding(self):
        self.run_tool(
            "cc", "-O1", "-g", "-static", "-pthread", PROGRAMS / "behaviours.c", "-o", "app"
        )
        self.assertRegex(
            self.analyze(self.record("./app", "threads")).summary(),
            r"Imbalance in work \(behaviours.c:\d+\): thread p0.t2 has 2,00\d accesses, "
            "1.33 times the mean of the 2 threads",
        )
