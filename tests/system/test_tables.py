"""Users' own tables, as CSV and as HDF5 columns."""

# Labels: quick

import random
import re
from collections import Counter
from decimal import Decimal

import h5py
import numpy

from harness import PROGRAMS, ROOT, Case, line_of

FLAT = [
    ["file", "line", "function", "rank", "L1 misses", "time_ns"],
    ["a.c", "10", "solve", "0", "5", "1000"],
    ["a.c", "10", "solve", "1", "7", ""],
    ["dir, with; marks/b.c", "3", 'say "hi"', "1", "0", "20"],
]


def to_csv(rows, separator=",", ending="\n"):
    def quoted(cell):
        return '"' + cell.replace('"', '""') + '"' if re.search('[,;"\n]', cell) else cell

    return "".join(separator.join(map(quoted, row)) + ending for row in rows)


class Tables(Case):
    def from_text(self, text, *options, **keywords):
        (self.dir / "table.csv").write_bytes(text.encode())
        return self.analyze("table.csv", *options, **keywords)

    def test_flat_profile_by_line(self):
        result = self.from_text(to_csv(FLAT), "-M", "stats")
        self.assert_additive(result)
        self.assertEqual(
            [
                (
                    r["file"],
                    r["function"],
                    r["line"],
                    r["L1 misses"],
                    r["L1 misses:process_max"],
                    r["time_ns"],
                )
                for r in result.scopes()
                if r["kind"] == "line"
            ],
            [
                ("a.c", "solve", "10", "12", "7", "1000"),
                (FLAT[3][0], FLAT[3][2], "3", "0", "0", "20"),
            ],
        )
        self.assertEqual([row["rank"] for row in result.table("processes")], ["0", "1"])
        self.assert_same(result, self.analyze("table.csv", "-M", "stats", ranks=3))

    def test_as_spreadsheets_save_it(self):
        clean = self.from_text(to_csv(FLAT))
        blank = [""] * 6
        variants = {
            "semicolons, BOM, CRLF": "\ufeff" + to_csv(FLAT, ";", "\r\n"),
            "tabs": to_csv(FLAT, "\t"),
            "old Mac": to_csv(FLAT, ",", "\r"),
            "header case": to_csv(
                [[" FILE", "Line ", "Function", "RANK"] + FLAT[0][4:]] + FLAT[1:]
            ),
            "blank rows": to_csv([blank, FLAT[0], [], FLAT[1], blank] + FLAT[2:] + [blank, []]),
            "title": "sep=;\nMisses of run 7;;;;;\n" + to_csv(FLAT, ";"),
            "margins": to_csv([[""] + row + [""] for row in FLAT]),
            "no last line end": to_csv(FLAT)[:-1],
            "whole decimals": to_csv(FLAT).replace("1000", "1000.00"),
        }
        for name, text in variants.items():
            with self.subTest(name):
                self.assert_same(clean, self.from_text(text))

    def test_faults_are_named(self):
        text = to_csv(FLAT)
        faults = [
            (text.replace("1000", "1.000.000"), "line 2", "time_ns", "separators"),
            ("file;line;n\na.c;1;7\na.c;2;1.250\n", "line 3", "thousands or a fraction"),
            ("file,line,n\na.c,1.5,2\n", "line 2", "only metrics"),
            ("file,line,n\na.c,1,1.4e-9\n", '"n"', "smaller unit"),
            (text.replace("1000", '"1,000"'), "line 2", "separators"),
            (text.replace("1000", "1.2E+11"), "line 2", "rounded"),
            (text.replace("1000", "-4"), "line 2", "negative"),
            (text.replace("1000", "1,000"), "line 2", "7 fields"),
            (text.replace(",7,", ',"7,'), "line 3", "never closed"),
            (text + "Total,,,,12,1020\n", "line 5", "fill it in"),
            ("file,line,n\na.c,1,2\nTOTAL,0,2\n", "line 3", "count twice"),
            (text.replace("time_ns", "L1 misses"), "two metrics"),
            (text.replace("line", "row"), "header", "file, line and metrics"),
            (text.splitlines()[0], "no rows"),
            ("module,address,n\napp,1,40a0\n", "line 2", "0x"),
            ("kind,address,size\njump,1,1\n", "line 2", "load, store"),
        ]
        for content, *phrases in faults:
            with self.subTest(phrases[-1]):
                (self.dir / "table.csv").write_text(content)
                self.assert_refused(["table.csv"], "table.csv", *phrases)
        (self.dir / "table.csv").write_text(text, encoding="utf-16")
        self.assert_refused(["table.csv"], "UTF-16")
        self.assert_refused([self.from_text(text).folder / "experiment.csv"], "profile.h5")

    def test_fractions_are_exact(self):
        expected = Decimal("1241.361")
        for separator, cells in [
            (",", ["0.1", "1.261", "1240", "0"]),
            (";", ["0,1", "1,261", "1240", ""]),
            ("\t", ["1.0e-01", "1.261", "1.24e+03", ".0"]),
        ]:
            rows = [("file", "line", "s"), *(("a.c", "1", cell) for cell in cells)]
            result = self.from_text("".join(separator.join(row) + "\n" for row in rows))
            self.assertEqual(result.totals(), {"s": expected})
        with h5py.File(self.dir / "more.h5", "w") as file:
            file.update(file="a.c", line=[2], n=[3])
            file.create_dataset("s", data=[0.1], dtype="f4")
        (self.dir / "whole.csv").write_text("file,line,s\na.c,3,2\n")
        arguments = "table.csv", "more.h5", "whole.csv", "--derive", "t=s+s", "--derive", "u=s+n"
        result = self.analyze(*arguments)
        self.assertEqual(
            [result.scopes()[0][m] for m in "stu"], ["1243.461", "2486.922", "1246.461"]
        )
        self.assert_same(result, self.analyze(*arguments, ranks=3))

    def test_exact_exponents(self):
        exact = {"1e+05": 10**5, "2,5e+07": 25 * 10**6, "1.23456000e+05": 123456, "1.2345E4": 12345}
        rows = "".join(f"a.c;{line};{text}\n" for line, text in enumerate(exact, 1))
        result = self.from_text("file;line;n\n" + rows)
        self.assertEqual(
            {int(r["line"]): int(r["n"]) for r in result.scopes() if r["kind"] == "line"},
            dict(enumerate(exact.values(), 1)),
        )
        for text in ("1.23457e+11", "1.23e+05", "1.00e+09", "1E+11", "1e+18"):
            with self.subTest(text):
                (self.dir / "table.csv").write_text(f"file,line,n\na.c,1,{text}\n")
                self.assert_refused(["table.csv"], "line 2", "rounded")

    def loads(self, *cells):
        rows = "".join(f"load,8,{cell}\n" for cell in cells)
        return "kind,size,address" + (",pc\n" if "," in cells[0] else "\n") + rows

    def test_a_column_of_addresses_has_one_base(self):
        for cells, expected in [
            (["00601000", "0060a000", "00602000"], [0x601000, 0x602000, 0x60A000]),
            (["601000", "60e100", "7FFC0"], [0x7FFC0, 0x601000, 0x60E100]),
            (["00601000,0040100a"], [0x601000]),
            (["4096", "0x2000", "1e+06"], [4096, 0x2000, 10**6]),
        ]:
            with self.subTest(cells):
                lines = self.from_text(self.loads(*cells)).table("lines")
                self.assertEqual(sorted(int(row["address"], 16) for row in lines), expected)
        bare = self.from_text("module,address,n\napp,1000,1\napp,10a0,2\n")
        self.assert_same(bare, self.analyze("table.csv", ranks=3))
        self.assert_same(bare, self.from_text("module,address,n\napp,0x1000,1\napp,0x10a0,2\n"))

    def test_addresses_in_doubt_are_refused(self):
        for text, *phrases in [
            (self.loads("10601000", "00601000"), "line 3", '"00601000"', "hexadecimal or decimal"),
            (self.loads("0x1000,00401000"), '"pc"', "hexadecimal or decimal"),
            (self.loads("4096,40a0"), '"4096"', "hexadecimal or decimal"),
            (self.loads("4096", "1e6"), "hexadecimal or decimal"),
            (self.loads("40a0", "0x40a0"), "line 3", "mixes"),
            (self.loads(*["4096"] * (1 << 20), "64", "40a0"), '"40a0"', "mixes"),
            ("module,address,n\napp,00401000,1\n", "line 2", "0x"),
        ]:
            with self.subTest(text[-30:]):
                (self.dir / "table.csv").write_text(text)
                self.assert_refused(["table.csv"], "table.csv", *phrases)
        with h5py.File(self.dir / "table.h5", "w") as file:
            file.update(kind=0, size=8, address=numpy.array([0x7FFC1234], dtype="f4"))
        self.assert_refused(["table.h5"], "address", "as integers")

    def test_addresses_and_lines_meet_in_one_scope(self):
        source = PROGRAMS / "calls.c"
        self.run_tool("gcc", "-g", source, "-o", "calls")
        address = int(re.search(r"(\w+) t halve", self.run_tool("nm", "calls").stdout)[1], 16)
        [line] = re.findall(
            r":(\d+)", self.run_tool("addr2line", "-e", "calls", hex(address)).stdout
        )
        self.assertGreaterEqual(int(line), line_of(source, "halve"))
        (self.dir / "lines.csv").write_text(f"file,line,flops\ncalls.c,{line},8\n")
        result = self.from_text(
            f"module,address,misses\ncalls,{hex(address)},1\ncalls,{address},3\n",
            "lines.csv",
            "--derive",
            "ratio=flops/misses",
        )
        self.assertEqual(
            [(r["function"], r["ratio"]) for r in result.scopes() if r["kind"] == "line"],
            [("halve", "2")],
        )

    def test_a_random_trace_in_both_forms(self):
        generator = random.Random(5)
        kinds = ["load", "store", "modify"]
        rows = [
            (
                generator.randrange(3),
                generator.randrange(1 << 12) * 8,
                8,
                generator.randrange(1, 9),
                generator.randrange(3),
                generator.randrange(2),
            )
            for _ in range(40000)
        ]
        names = ["kind", "address", "size", "pc", "thread", "process"]
        text = to_csv([names] + [[kinds[r[0]], hex(r[1]), *map(str, r[2:])] for r in rows])
        options = ["--top", "all", "--title", "t", "--D1=4K,4,64"]
        result = self.from_text(text, *options)

        lines, loads = Counter(), Counter()
        for kind, address, _, _, thread, process in rows:
            lines[str(process), hex(address // 64 * 64)] += 2 if kind == 2 else 1
            loads[str(process), str(thread)] += kind != 1
        self.assertEqual(
            {(r["process"], r["address"]): int(r["count"]) for r in result.table("lines")}, lines
        )
        self.assertEqual(
            {(r["process"], r["thread"]): int(r["loads"]) for r in result.table("threads")}, loads
        )

        with h5py.File(self.dir / "table.h5", "w") as file:
            for name, column in zip(names, zip(*rows)):
                file.create_dataset(name, data=numpy.array(column, dtype="i4"), compression="gzip")
        columns = self.analyze("table.h5", *options, ranks=3)
        for table in ("lines", "threads", "totals"):
            self.assertEqual(columns.table(table), result.table(table))

    def test_the_documented_examples(self):
        examples = re.findall(
            r"```python\n(.*?)```", (ROOT / "hdf5-schemas/tables.md").read_text(), re.S
        )
        for example in examples:
            self.run_tool("/usr/bin/python3", "-c", example)
        self.assertEqual(self.analyze("trace.h5").totals()["stores"], 1)
        self.assertEqual(self.analyze("costs.h5").totals()["misses"], 150)

    def test_hdf5_faults_are_named(self):
        for misses, *phrases in [
            ([float("nan")], "row 0", "give a number"),
            ([-1], "negative"),
            ([1, 2], "same length"),
            ([[1]], "one dimension"),
        ]:
            with h5py.File(self.dir / "table.h5", "w") as file:
                file.update(file=[b"a.c"], line=[1], misses=misses)
            self.assert_refused(["table.h5"], "table.h5", "misses", *phrases)
