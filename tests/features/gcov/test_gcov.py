"""gcov sets, against gcov's own outputs and the compilers' run-time libraries."""

import gzip
import json
import os
import random
import re
import shutil
import struct
from collections import Counter
from pathlib import Path

from harness import PROGRAMS, ROOT, Case, line_of, rank_counts

SAMPLES = ROOT / "tests/data/gcov"
SETS = sorted(path for path in SAMPLES.iterdir() if path.name != "src")
CALLS = PROGRAMS / "calls.c"


def inputs(sample):
    return [sample / "gcno", *sorted(sample.glob("rank*"))]


def counted(rows, key, value="count"):
    sums = Counter()
    for row in rows:
        sums[key(row)] += int(row[value])
    return dict(sums)


def position(row):
    return Path(row["file"]).name, int(row["line"])


def read_oracle(documents):
    lines, functions, branches = Counter(), Counter(), Counter()
    for document in documents:
        for file in document["files"]:
            name = Path(file["file"]).name
            for function in file["functions"]:
                functions[function["name"]] += function["execution_count"]
            for line in file["lines"]:
                lines[name, line["line_number"]] += line["count"]
                for branch in line["branches"]:
                    way = "throw" if branch["throw"] else "jump"
                    way = "fallthrough" if branch["fallthrough"] else way
                    branches[name, line["line_number"], way] += branch["count"]
    return dict(lines), dict(functions), dict(branches)


def read_llvm_lines(paths):
    lines = Counter()
    for path in paths:
        for count, number, text in re.findall(r"^ *(\S+): *(\d+):(.*)", path.read_text(), re.M):
            if text.startswith("Source:"):
                name = Path(text[len("Source:") :]).name
            elif count != "-":
                lines[name, int(number)] += 0 if count == "#####" else int(count)
    return dict(lines)


def read_intermediate(paths):
    """The lines and functions in GCC 8's `gcov -i`, and on each line the branches taken."""
    lines, functions, taken = Counter(), Counter(), Counter()
    for row in "".join(path.read_text() for path in paths).splitlines():
        kind, *fields = re.split("[:,]", row)
        if kind == "file":
            name = Path(fields[0]).name
        elif kind == "function":
            functions[fields[3]] += int(fields[2])
        elif kind == "lcount":
            lines[name, int(fields[0])] += int(fields[1])
        elif kind == "branch":
            taken[name, int(fields[0])] += fields[1] == "taken"
    return dict(lines), dict(functions), +taken


def gcc_version(sample):
    return int(re.match(r"gcc(\d+)", sample.name)[1])


def read_counters(path, version):
    """A .gcda file as {(ident, kind): counters}; value sites as sets."""
    data, at, found = path.read_bytes(), 16 if version >= 12 else 12, {}
    while (tag := struct.unpack_from("<I", data, at)[0]) != 0:
        length = struct.unpack_from("<i", data, at + 4)[0] * (1 if version >= 12 else 4)
        payload = data[at + 8 : at + 8 + length] if length > 0 else bytes(-length)
        at += 8 + max(length, 0)
        if tag == 0x01000000:
            ident = payload[:4]
        elif tag == 0xA1000000:
            found["summary"] = payload
        elif tag == 0xA3000000:
            program, counters, runs, total, _, maxima = struct.unpack_from("<3I3q", payload)
            found["summary"] = program, counters, runs, total, maxima
        else:
            kind, counters = (tag - 0x01A10000) >> 17, struct.unpack(
                f"<{len(payload)//8}q", payload
            )
            sites = value_sites if version >= 11 else leading_values
            found[ident, kind] = sites(list(counters)) if kind in (3, 4) else counters
    return found


def leading_values(counters):
    """A small lead among three values depends on the order of the runs, and GCC ignores it."""
    sites = zip(counters[0::3], counters[1::3], counters[2::3])
    return [(value, lead, total) if 2 * lead > total else total for value, lead, total in sites]


def value_sites(counters):
    """GCC keeps an overfull site's values in a way that depends on the order of the runs."""
    sites = []
    while counters:
        total, end = counters[0], 2 + 2 * counters[1]
        pairs = set(zip(counters[2:end:2], counters[3:end:2]))
        sites.append((total, pairs if total >= 0 else len(pairs)))
        counters = counters[end:]
    return sites


def random_statement(generator, depth):
    """Loops, jumps and calls, with line breaks in random places."""
    gap, n = generator.choice([" ", "\n"]), generator.randrange(2, 6)
    if depth == 0:
        return generator.choice(
            ["x += step(x);", "x = x * 3 % 1009;", "if (x % 97 == 0) goto out;"]
        )
    a, b = (random_statement(generator, depth - 1) for _ in range(2))
    return generator.choice(
        [
            f"for (int i = 0; i < {n}; i++){gap}{{ {a}{gap}if (x % 7 == 0) continue; {b} }}",
            f"{{ int k = {n}; do {{{gap}{a}{gap}if (x % 11 == 0) break; }} while (--k); }}",
            f"if (x % {n} && x % 5 != 1){gap}{{ {a} }}{gap}else {{ {b} }}",
            f"switch (x % {n}) {{{gap}case 0: {a}{gap}case 1: {b} break;{gap}default: x++; }}",
        ]
    )


class Samples(Case):
    def test_counts_equal_gcovs(self):
        self.assertEqual(len(SETS), 15)
        for sample in SETS:
            with self.subTest(sample.name):
                result = self.analyze(*inputs(sample))
                self.assert_additive(result)
                self.assert_valid_xml(result.folder / "experiment.xml", "experiment.xsd")
                rows = [row for row in result.scopes() if row["kind"] == "line"]
                ours = counted(rows, position, "executions")
                self.assertEqual(ours, counted(result.table("coverage"), position))
                if sample.name.startswith("clang"):
                    self.assertEqual(ours, read_llvm_lines(sample.glob("oracle/*.txt")))
                    continue
                symbols = counted(result.table("functions"), lambda r: r["symbol"])
                if gcc_version(sample) == 8:
                    ways = result.table("branches")
                    taken = Counter(position(way) for way in ways if int(way["count"]))
                    self.assertEqual(
                        (ours, symbols, taken), read_intermediate(sample.glob("oracle/*.txt"))
                    )
                    continue
                documents = [json.load(gzip.open(path)) for path in sample.glob("oracle/*.gz")]
                lines, functions, branches = read_oracle(documents)
                self.assertEqual(ours, lines)
                self.assertEqual(symbols, functions)
                self.assertEqual(
                    counted(result.table("branches"), lambda r: (*position(r), r["way"])), branches
                )
                self.assertEqual(result.totals()["entries"], sum(functions.values()))

    def test_merged_files_equal_the_runtimes(self):
        for sample in SETS:
            result = self.analyze(*inputs(sample), "-f", "gcda")
            for theirs in sample.glob("merged-runtime/*.gcda"):
                ours = result.folder / "gcda" / theirs.name
                with self.subTest(str(theirs)):
                    if sample.name.startswith("clang"):
                        # Its library counts the runs in only one file of a program.
                        first = theirs.with_stem("main").read_bytes()
                        self.assertEqual(ours.read_bytes(), theirs.read_bytes()[:-16] + first[-16:])
                    elif "profgen" not in sample.name and not sample.name.startswith("gcc8"):
                        self.assertEqual(ours.read_bytes(), theirs.read_bytes())
                    elif (version := gcc_version(sample)) != 10:
                        self.assertEqual(
                            read_counters(ours, version), read_counters(theirs, version)
                        )
            again = self.analyze(sample / "gcno", result.folder / "gcda", "-f", "gcda")
            self.assertEqual(again.table("coverage"), result.table("coverage"))

    def test_gcc_8_gets_the_histogram_of_each_program(self):
        """The run-time library's histogram is exact after one run, and an estimate after more."""
        sample = SAMPLES / "gcc8-coverage"
        merged = self.analyze(sample / "gcno", sample / "rank2", "-f", "gcda").folder / "gcda"
        for theirs in (sample / "rank2").iterdir():
            self.assertEqual((merged / theirs.name).read_bytes(), theirs.read_bytes())
        options = [*inputs(SAMPLES / "gcc8-profgen"), "-f", "gcda,csv"]
        self.assert_same(self.analyze(*options), self.analyze(*options, ranks=3))

    def test_ranks_store_and_profile_give_the_same(self):
        sample = SAMPLES / "gcc12-profgen"
        options = ["-f", "xml,csv,txt,lcov,gcda", "-M", "stats,thread", "--scale", "2/3"]
        options += ["--weight", f"{sample}/rank1=2.5", "-I", SAMPLES / "src"]
        one = self.analyze(*inputs(sample), *options)
        for ranks in rank_counts(3, 7):
            self.assert_same(one, self.analyze(*inputs(sample), *options, ranks=ranks))
        store = self.import_store(*inputs(sample), ranks=3)
        self.hpcmem("info", "--verify", store)
        for other in (store, one.folder / "profile.h5"):
            self.assert_same(one, self.analyze(other, *options), ignoring=["config.xml"])
        self.assert_same(one, self.analyze("--config", one.folder / "config.xml"), ["config.xml"])

    def test_genhtml_reads_the_tracefile(self):
        sample = SAMPLES / "gcc12-coverage"
        result = self.analyze(*inputs(sample), "-f", "lcov", "-I", SAMPLES / "src")
        shown = self.run_tool(
            "genhtml", "--branch-coverage", "-o", "html", result.folder / "coverage.info"
        )
        lines = counted(result.table("coverage"), position)
        hit = sum(count > 0 for count in lines.values())
        self.assertIn(f"({hit} of {len(lines)} lines)", shown.stdout)
        self.assertIn(f"of {len(result.table('branches'))} branches)", shown.stdout)
        self.assertEqual(shown.stderr, "")

    def copy(self, name="gcc12-coverage"):
        for path in inputs(SAMPLES / name):
            shutil.copytree(path, self.dir / "job" / path.name)
        return self.dir / "job"

    def test_sets_are_found_however_they_are_named(self):
        job = self.copy()
        expected = self.analyze(job)
        self.assertEqual([row["rank"] for row in expected.table("processes")], ["0", "1", "2"])
        self.assert_same(expected, self.analyze(*job.glob("*/*")), ignoring=["config.xml"])

        for rank, name in enumerate(["n1/alpha", "n1/beta", "n2/gamma"]):
            for data in (job / f"rank{rank}").iterdir():
                target = job / name / "home/build" / data.stem / data.name
                target.parent.mkdir(parents=True)
                data.rename(target)
        self.hpcmem("-o", job / "result", "-f", "gcda", job)
        moved = self.analyze(job)
        self.assertEqual(moved.table("threads"), expected.table("threads"))

    def test_lost_ranks_are_named(self):
        job = self.copy()
        (job / "logs").mkdir()
        for whole in ([job], [job / "gcno", job / "rank2"]):
            self.assertNotRegex(self.analyze(*whole).summary(), r"gcov set|\.gcda")

        for rank in (4, 8):
            shutil.copytree(job / "rank0", job / f"rank{rank}")
        (job / "rank9").mkdir()
        (job / "rank4/util.gcda").unlink()
        result = self.analyze(job)
        self.assertEqual(len(result.table("processes")), 5)
        self.assertIn("lack ranks 3, 5-7: only 5 of the ranks 0 to 8", result.summary())
        self.assertIn("job/rank9 has no .gcda files", result.summary())
        self.assertRegex(result.summary(), r"In 1 of 5 gcov sets, .*job/rank4 has 3 of 4")
        stored = self.analyze(self.import_store(job, ranks=3), ranks=2)
        self.assert_same(result, stored, ignoring=["config.xml"])

    def test_ranks_that_run_different_programs_lack_nothing(self):
        job = self.copy()
        for rank, names in enumerate(["main util", "app shape", "app shape"]):
            for name in names.split():
                (job / f"rank{rank}/{name}.gcda").unlink()
        self.assertNotIn("missing", self.analyze(job).summary())

    def test_damaged_and_foreign_files_are_refused(self):
        job = self.copy()
        data = job / "rank1/util.gcda"
        whole = data.read_bytes()
        for size in (0, 10, 32, 50, len(whole) - 4):
            data.write_bytes(whole[:size])
            self.assert_refused([job], data, "cut short", ranks=2 if size == 50 else 1)
        data.write_bytes(whole[:4] + b"*57A" + whole[8:])
        self.assert_refused([job], data, "GCC 7.5")
        data.write_bytes(whole)
        self.assert_refused([job / "rank0"], ".gcno", "add the build folder")
        self.assert_refused([job / "gcno"], "no data")
        self.assert_refused([job, "-a", "cache"], "--analysis needs a trace", status=2)
        self.assert_refused([job, "--weight", "nowhere=2"], "no gcov set", status=2)
        trace = ROOT / "tests/data/drmemtrace/spmv_gz"
        for option in (["--unroll", "4"], ["-f", "lcov"], ["--scale", "2"]):
            self.assert_refused(
                [trace, *option], option[1 if option[0] == "-f" else 0], "gcov", status=2
            )


class Programs(Case):
    def build(self, *flags, source=CALLS, compiler="gcc"):
        (self.dir / "build").mkdir(exist_ok=True)
        self.run_tool(compiler, "-g", *flags, "-c", source, "-o", "build/program.o")
        self.run_tool(compiler, *flags, "build/program.o", "-o", "program")

    def run_ranks(self, *arguments):
        for rank, argument in enumerate(arguments):
            prefix = {"GCOV_PREFIX": self.dir / f"sets/rank{rank}", "GCOV_PREFIX_STRIP": "99"}
            self.run_tool("./program", argument, env={**os.environ, **prefix})

    def row_at(self, rows, tag):
        wanted = ("calls.c", str(line_of(CALLS, tag)))
        [row] = [row for row in rows if (Path(row["file"]).name, row["line"]) == wanted]
        return row

    def write_random_program(self):
        generator = random.Random(7)
        bodies = "".join(
            f"long f{n}(long x) {{\n{random_statement(generator, 4)}\nout: return x; }}\n"
            for n in range(30)
        )
        calls = "".join(f"x = f{n}(x + i);\n" for n in range(30))
        source = self.dir / "random.c"
        source.write_text(
            "#include <stdlib.h>\nstatic long step(long x) { return rand() % 9 + x % 2; }\n"
            f"{bodies}int main(int n, char **v) {{ long x = atol(v[1]);\n"
            f"for (int i = 0; i < 9; i++) {{\n{calls}}} return x < 0; }}\n"
        )
        return source

    def test_many_sets_have_the_totals_of_few(self):
        """Beyond 64 sets, each one's totals are found without its lines."""
        for source, level in ((self.write_random_program(), "-O2"), (CALLS, "-O0")):
            shutil.rmtree(self.dir / "sets", ignore_errors=True)
            self.build(level, "--coverage", source=source)
            self.run_ranks(1, 2, 3)
            # As after a race between threads, which makes other counts negative.
            raced = self.dir / "sets/rank2/program.gcda"
            first_counter = rb"(?s)(\0\0\xa1\x01..\0\0.)."
            content, changes = re.subn(first_counter, rb"\1z", raced.read_bytes())
            self.assertGreater(changes, 0)
            raced.write_bytes(content)
            few = self.analyze("build", "sets").table("threads")
            for rank in range(3, 66):
                shutil.copytree(self.dir / f"sets/rank{rank % 3}", self.dir / f"sets/rank{rank}")
            many = self.analyze("build", "sets").table("threads")
            self.assertEqual(many, [{**few[n % 3], "process": str(n)} for n in range(66)])

    def test_random_programs_against_gcov(self):
        source = self.write_random_program()
        for level in ("-O0", "-O2"):
            shutil.rmtree(self.dir / "sets", ignore_errors=True)
            self.build(level, "--coverage", source=source)
            self.run_ranks(1, 2, 3)
            result = self.analyze("build", "sets")
            for argument in (1, 2, 3):
                self.run_tool("./program", argument)
            printed = self.run_tool("gcov", "--json-format", "-b", "-t", "build/program.gcda")
            (self.dir / "build/program.gcda").unlink()
            lines, _, branches = read_oracle([json.loads(printed.stdout)])
            self.assertEqual(counted(result.table("coverage"), position), lines)
            self.assertEqual(
                counted(result.table("branches"), lambda r: (*position(r), r["way"])), branches
            )

    def test_loops_calls_and_frequency_updates(self):
        self.build("--coverage")
        self.run_ranks(1, 2)
        result = self.analyze("build", "sets", "--unroll", "4", "--hot-threshold", "300")
        loops = result.table("loops")
        columns = ["count", "entries", "trip_count", "unrolled_body", "remainder"]
        self.assertEqual([self.row_at(loops, "for")[c] for c in columns], "900 2 450 224 4".split())
        self.assertEqual([self.row_at(loops, "do")[c] for c in columns], "100 10 10 20 20".split())

        sites = result.table("callsites")
        self.assertEqual(
            [(s["count"], s["callee"], s["share"]) for s in sites],
            [("900", "halve", "0.75"), ("720", "", ""), ("300", "halve", "0.25")],
        )
        self.assertEqual(
            len(self.analyze("build", "sets", "--hot-threshold", "301").table("callsites")), 2
        )
        quarter = str(line_of(CALLS, "quarter"))
        inlined = self.row_at(
            [r for r in result.table("inlining") if r["callee_line"] == quarter], "often"
        )
        self.assertEqual(
            [inlined[c] for c in ("measured", "inlined", "remaining")], ["300", "225", "75"]
        )

    def test_weights_stand_beside_the_measured_counts(self):
        self.build("--coverage")
        self.run_ranks(1, 2)
        result = self.analyze("build", "sets", "--weight", "sets/rank1=1.5", "--scale", "0.1")
        row = self.row_at(result.scopes(), "often")
        self.assertEqual((row["executions"], row["weighted_executions"]), ("900", "120"))

        self.run_tool("gcov-tool", "merge", "-w", "2,3", "sets/rank0", "sets/rank1", "-o", "theirs")
        weights = ["--weight", "sets=2", "--weight", "sets/rank1=3"]
        ours = self.analyze("build", "sets", "-f", "gcda", *weights).folder / "gcda"
        self.assertEqual(
            self.analyze("build", ours).table("coverage"),
            self.analyze("build", "theirs").table("coverage"),
        )

    def test_gcc_uses_the_merged_profile(self):
        self.build("-O2", "-fprofile-generate", "-ftest-coverage")
        self.run_ranks(1, 2, 3)
        result = self.analyze("build", "sets", "-f", "gcda,csv")
        indirect = {(s["callee"], s["count"]) for s in result.table("callsites") if not s["line"]}
        self.assertEqual(indirect, {("negate", "720"), ("square", "720")})

        shutil.copy(result.folder / "gcda/program.gcda", self.dir / "build")
        compiled = self.run_tool(
            "gcc",
            "-O2",
            "-Wall",
            "-fprofile-use",
            "-fdump-ipa-profile",
            "-c",
            CALLS,
            "-o",
            "build/program.o",
        )
        self.assertEqual(compiled.stderr, "")
        [dump] = (self.dir / "build").glob("*i.profile")
        self.assertIn("Profile feedback for function is available", dump.read_text())

    def test_a_stale_set_is_named_or_skipped(self):
        source = self.dir / "calls.c"
        source.write_text("\n" + CALLS.read_text())
        self.build("--coverage", source=source)
        self.run_ranks(1, 2)
        shutil.copy(CALLS, source)
        self.build("--coverage", source=source)
        shutil.rmtree(self.dir / "sets/rank0")
        self.run_ranks(5)
        self.build("--coverage", source=source)  # a new stamp, but the same functions

        self.assert_refused(["build", "sets"], "sets/rank1", "stale", "--skip-stale", ranks=3)
        result = self.analyze("build", "sets", "--skip-stale")
        self.assertIn("sets/rank1 was left out", result.summary())
        self.assertEqual(len(result.table("processes")), 1)
        self.assertEqual(self.row_at(result.scopes(), "often")["executions"], "1500")

    def test_mpi_and_openmp(self):
        source = ROOT / "jobs/examples/stencil.c"
        self.build(
            "-O2",
            "-fopenmp",
            "--coverage",
            "-fprofile-update=atomic",
            source=source,
            compiler="mpicc",
        )
        command = "GCOV_PREFIX=sets/rank$OMPI_COMM_WORLD_RANK OMP_NUM_THREADS=2 ./program 20 3"
        self.run_tool("mpirun", "-n", 4, "sh", "-c", command)
        result = self.analyze("build", "sets", "-M", "stats")

        updates = [(rows - 2) * 254 * 6 for rows in (20, 40, 20, 20)]
        [loop] = [
            row
            for row in result.scopes()
            if row["kind"] == "loop" and row["line"] == str(line_of(source, "inner"))
        ]
        self.assertIn("_omp_fn", loop["function"])
        self.assertEqual(int(loop["iterations"]), sum(updates))
        self.assertEqual(int(loop["iterations:process_max"]), updates[1])
        self.assertEqual(loop["executions:process_argmax"], "1")
        self.assertRegex(result.summary(), r"Imbalance in sweep \(.* of rank 1 ")

    def test_a_trace_and_a_set_stand_side_by_side(self):
        self.build("--coverage")
        self.run_ranks(1)
        self.run_tool("gcc", "-g", CALLS, "-o", "plain")
        store = self.record("./plain")
        options = [store, "build", "sets", "--derive", "per=instructions/executions", "-M", "stats"]
        result = self.analyze(*options)
        self.assert_additive(result)
        self.assert_same(result, self.analyze(*options, ranks=3))

        row = self.row_at(result.scopes(), "often")
        self.assertEqual(row["executions"], "300")
        self.assertEqual(float(row["per"]), int(row["instructions"]) / 300)
        self.assertGreater(float(row["per"]), 2)
        self.assertEqual(row["executions:process_min"], "300")
        self.assertEqual(row["ancestors"][-1]["iterations"], "300")
        [function] = [
            r for r in result.scopes() if (r["kind"], r["function"]) == ("function", "halve")
        ]
        self.assertEqual(
            (function["entries"], function["module"]), ("400", str(self.dir / "plain"))
        )
