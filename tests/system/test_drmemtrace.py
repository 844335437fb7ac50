"""The forms that drmemtrace traces and their load maps take."""
# Labels: quick
import gzip
import random

import traces
from harness import TRACES, Case
from traces import BUNDLE, INSTRUCTION, LOAD, MARKER, NOT_FETCHED, PROCESS, THREAD, TIMESTAMP

EVERYTHING = ["-a", "all", "--top", "all", "--title", "t"]
NAMING_THE_INPUT = [
    "report.html",
    "config.xml",
    "experiment.txt",
    "tables/processes.csv",
    "profile.h5/text",
    "profile.h5/processes",
]


class Forms(Case):
    def test_containers_and_versions_agree(self):
        thread = [
            (kind, address % 2**31, size)
            for kind, address, size in traces.random_thread(1, 30000)
        ]
        plain = traces.write_thread(self.dir / "plain", 1, 1, thread)
        expected = self.analyze(plain, *EVERYTHING)
        content = plain.read_bytes()
        (self.dir / "two.gz").write_bytes(
            gzip.compress(content[:999]) + gzip.compress(content[999:])
        )
        self.run_tool("lz4", "-q", "-BD", "-B4", plain, "t.lz4")
        self.run_tool("zstd", "-q", plain, "-o", "t.zst")
        records = traces.header(1, 1) + traces.to_records(thread) + traces.footer(1)
        (self.dir / "32-bit").write_bytes(traces.pack(records, "<HHI"))
        forms = [
            "two.gz",
            "t.lz4",
            "t.zst",
            "32-bit",
            traces.write_thread(self.dir / "zip", 1, 1, thread, ".zip", members=3),
        ]
        forms += [
            traces.write_thread(self.dir / f"v{version}", 1, 1, thread, version=version)
            for version in range(1, 7)
        ]
        for form in forms:
            with self.subTest(form):
                self.assert_same(expected, self.analyze(form, *EVERYTHING), NAMING_THE_INPUT)

    def test_blocks_that_nearly_repeat(self):
        """The importer remembers a block's records, unless an unknown marker is among them."""
        store, call, taken, untaken, branch_target = 1, 14, 48, 49, 29
        draw = random.Random(1)
        body = []
        for _ in range(4000):
            start = draw.choice([0x1000, 0x1000, 0x1004, 0xA5A5A5A5])
            block = [
                (INSTRUCTION, 4, start),
                (LOAD, 8, draw.randrange(2**16)),
                (INSTRUCTION, 4, start + 4),
                (store, 4, draw.randrange(2**16)),
            ]
            block += draw.choice(
                [
                    [],
                    [(taken, 2, start + 8)],
                    [(untaken, 2, start + 8)],
                    [(MARKER, branch_target, 5), (call, 2, start + 8), (store, 8, 2**20)],
                ]
            )
            at = draw.randrange(len(block))
            kind, size, value = block[at]
            changes = [
                [(kind, size + 1, value)],
                [(kind, size, value + 2**32)],
                [block[at], (LOAD, 1, 64)],
                [block[at], (MARKER, TIMESTAMP, 1000)],
                [],
            ]
            if draw.random() < 0.2:
                block[at : at + 1] = draw.choice(changes)
            body += block
        marked = [each for record in body for each in (record, (MARKER, 33, 0))]
        results = []
        for name, records in (("plain", body), ("marked", marked)):
            records = traces.header(1, 1) + records + traces.footer(1)
            trace = traces.write_records(self.dir / name, "app.1.0001", records, "", 1)
            results.append(self.analyze(trace, *EVERYTHING))
        self.assert_same(*results, NAMING_THE_INPUT)

    def test_core_sharded_equals_thread_sharded(self):
        """Threads of two processes hop between two cores."""
        threads = {
            (1, 1): traces.random_thread(1, 9000),
            (1, 2): traces.random_thread(2, 9000),
            (3, 3): traces.random_thread(3, 9000),
        }
        cores = [
            traces.header(1, 1, file_type=traces.ORDINARY | traces.CORE_SHARDED)[:3]
            for _ in range(2)
        ]
        for (pid, tid), thread in threads.items():
            traces.write_thread(self.dir / "threads", pid, tid, thread)
            for turn, records in enumerate(
                traces.split_at_instructions(traces.to_records(thread), 5)
            ):
                core = cores[(turn + tid) % 2]
                core += [(THREAD, 4, tid), (PROCESS, 4, pid), (MARKER, TIMESTAMP, 1000 + turn)]
                core += records + [(MARKER, 33, 0)] * 3 + (traces.footer(tid) if turn == 4 else [])
        for number, core in enumerate(cores):
            traces.write_records(
                self.dir / "cores",
                f"core.{number}",
                core + [(traces.FOOTER, 0, 0)],
                ".zip",
                members=2,
            )
        by_thread = self.analyze("threads", *EVERYTHING)
        by_core = self.analyze("cores", *EVERYTHING, ranks=2)
        for name in ("threads", "lines", "regions", "reuse", "sharing"):
            self.assertTrue(by_thread.table(name) == by_core.table(name), name)
        self.assertIn("split by core", by_core.summary())

    def test_bundles_and_repeats(self):
        records = [
            (INSTRUCTION, 4, 0x1038),
            (BUNDLE, 2, 0x0503),
            (LOAD, 1, 0x8000),
            (NOT_FETCHED, 5, 0x103F),
            (LOAD, 1, 0x8001),
            (MARKER, 200, 0),
        ]
        result = self.analyze(
            traces.write_records(self.dir, "x", traces.header(1, 1) + records + traces.footer(1))
        )
        self.assertEqual(
            [(row["address"], row["count"]) for row in result.table("lines")],
            [("0x1000", "3"), ("0x1040", "1"), ("0x8000", "2")],
        )

    def test_ranks_from_paths_order_the_processes(self):
        for rank, pid in ((10, 1), (2, 2)):
            traces.write_thread(self.dir / f"run/rank{rank}", pid, pid, [("I", 1, 1)])
        result = self.analyze("run", "--rank-from", "rank%d/")
        self.assertEqual(
            [(row["rank"], row["pid"]) for row in result.table("processes")],
            [("2", "2"), ("10", "1")],
        )
        self.assert_refused(["run", "--rank-from", "node([0-9]+)"], "finds no rank")

    def test_list_of_inputs(self):
        names = [TRACES / "edges_zip", TRACES / "spmv_gz"]
        (self.dir / "list").write_text(f'\ufeff# runs\r\n{names[0]} \r\n\r\n"{names[1]}"')
        self.assert_same(self.analyze(*names), self.analyze("@list"), ["config.xml"])
        (self.dir / "list").write_text(f"{names[0]}\nabsent\n")
        self.assert_refused(["@list"], "list: line 2: absent")


class LoadMaps(Case):
    def module_costs(self, *arguments):
        return {
            row["module"]: int(row["instructions"])
            for row in self.analyze(*arguments).scopes()
            if row["kind"] == "module"
        }

    def test_without_a_load_map(self):
        result = self.analyze(traces.write_thread(self.dir, 1, 1, [("I", 0x1000, 4)]))
        self.assertEqual(
            [row["kind"] for row in result.scopes()],
            ["program", "module", "file", "function", "line"],
        )
        self.assertIn("100.0% of instructions are attributed to no module", result.summary())

    def test_older_table_with_a_binary_field(self):
        traces.write_thread(self.dir / "run", 1, 1, [("I", 0x7000, 4), ("I", 0x9000, 4)])
        (self.dir / "run/modules.log").write_bytes(
            b"Module Table: version 4, count 2\r\nColumns: id, containing_id\r\n"
            b"  0,   0, 0x7000, 0x8000, 0x0, 0000, v#1,4,\n\0,\n [vdso]\r\n"
            b"  1,   1, 0x9000, 0xa000, 0x0, 0000, v#1,0, /with space, and comma\r\n"
        )
        self.assertEqual(self.module_costs("run"), {"[vdso]": 1, "/with space, and comma": 1})
        (self.dir / "run/modules.log").write_text("Module Table: version 5, count 1\nColumns\n0,")
        self.assert_refused(["run"], "modules.log: line 3")

    def test_instruction_bytes_settle_an_overlap(self):
        base, offset = 0x7000000, 0x1100
        names = ["stencil", "falseshare"]
        traces.write_modules(
            self.dir / "run", [(base, base + 0x2000, 0, f"/lib/{name}") for name in names]
        )
        records = [(INSTRUCTION, 8, base + offset)]
        for runs, name in enumerate(names, 2):
            code = (TRACES / "bin" / name).read_bytes()[offset : offset + 8]
            records += [(traces.ENCODING, 8, int.from_bytes(code, "little"))]
            records += [(INSTRUCTION, 8, base + offset)] * runs
        traces.write_records(
            self.dir / "run", "x", traces.header(1, 1) + records + traces.footer(1)
        )
        self.assertEqual(self.module_costs("run"), {"<ambiguous>": 6})
        self.assertEqual(
            self.module_costs("run", "-I", TRACES / "bin"),
            {"<ambiguous>": 1, "/lib/stencil": 2, "/lib/falseshare": 3},
        )
