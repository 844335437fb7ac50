"""Real programs, traced by lackey, put known counts on the right line, loop and inlined call."""
import itertools
from pathlib import Path

from harness import PROGRAMS, Case, line_of

LEVELS = ["-O0", "-O2"]
PLACEMENTS = [["-fPIE", "-pie"], ["-fno-PIE", "-no-pie"]]


class Attribution(Case):
    def for_each_build(self, compilers, check):
        for compiler, level, placement in itertools.product(compilers, LEVELS, PLACEMENTS):
            with self.subTest(compiler=compiler, level=level, placement=placement[1]):
                # Valgrind before 3.20 gives up on Clang's DWARF 5.
                check([compiler, level, "-gdwarf-4" if "clang" in compiler else "-g", *placement])

    def trace(self):
        result = self.analyze(self.record("./app"), "-a", "histogram")
        self.assert_additive(result)
        return result.scopes()

    def assert_stores(self, scopes, source, tag, count, function, path):
        """`path` has the tag of each enclosing loop and the name of each inlined function."""
        line = str(line_of(source, tag))
        rows = [
            row
            for row in scopes
            if (row["kind"], Path(row["file"]), row["line"]) == ("line", source, line)
            and row["stores"] != "0"
        ]
        self.assertEqual(sum(int(row["stores"]) for row in rows), count, tag)
        # A compiler may peel an iteration off a loop; the bulk must be inside.
        row = max(rows, key=lambda row: int(row["stores"]))
        found = [
            scope["function"] if scope["kind"] != "loop" else int(scope["line"])
            for scope in row["ancestors"][3:]
        ]
        self.assertEqual(
            found,
            [function] + [line_of(source, step[1:]) if step[0] == "@" else step for step in path],
            tag,
        )

    def test_c_with_a_shared_library(self):
        source, library = PROGRAMS / "loops.c", PROGRAMS / "library.c"

        def check(build):
            self.run_tool(*build[:3], "-shared", "-fPIC", library, "-o", "libloop.so")
            self.run_tool(*build, source, self.dir / "libloop.so", "-o", "app")
            scopes = self.trace()
            loops = ["@outer_loop", "@inner_loop"]
            self.assert_stores(scopes, source, "outer_store", 10, "nest", loops[:1])
            self.assert_stores(scopes, source, "inner_store", 100, "nest", loops)
            self.assert_stores(
                scopes,
                source,
                "helper_store",
                1000,
                "nest",
                loops + ["outer_helper", "inner_helper", "@helper_loop"],
            )
            self.assert_stores(
                scopes, library, "library_store", 10, "library_loop", ["@library_loop"]
            )

        self.for_each_build(["gcc", "clang"], check)

    def test_cpp(self):
        source = PROGRAMS / "templates.cpp"

        def check(build):
            self.run_tool(*build, "-static-libstdc++", "-static-libgcc", source, "-o", "app")
            scopes = self.trace()
            self.assert_stores(
                scopes,
                source,
                "put_store",
                10,
                "grid::Filler<int, 2>::fill()",
                ["@fill_loop", "grid::Filler<int, 2>::put(int)"],
            )
            self.assert_stores(scopes, source, "guarded_store", 10, "guarded()", ["@guarded_loop"])
            self.assert_stores(scopes, source, "catch_store", 1, "guarded()", [])

        self.for_each_build(["g++", "clang++"], check)

    def test_fortran(self):
        source = PROGRAMS / "solver.f90"

        def check(build):
            self.run_tool(*build, "-fno-inline", source, "-o", "app")
            scopes = self.trace()
            self.assert_stores(scopes, source, "outer_store", 10, "sweep", ["@outer_loop"])
            self.assert_stores(
                scopes, source, "inner_store", 100, "sweep", ["@outer_loop", "@inner_loop"]
            )

        self.for_each_build(["gfortran"], check)
