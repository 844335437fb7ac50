"""All miss counters equal cachegrind's, on real programs."""
# Labels: unsanitized
import shutil

from harness import PROGRAMS, ROOT, Case

WORKLOADS = ROOT / "tests/benchmark/workloads"
GEOMETRIES = [
    ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"],
    ["--I1=2048,2,32", "--D1=3072,3,64", "--LL=32768,4,128"],
]
COUNTERS = {
    "Ir": "instructions",
    "Dr": "loads",
    "I1mr": "i1_misses",
    "ILmr": "ll_instr_misses",
    "D1mr": "d1_read_misses",
    "DLmr": "ll_read_misses",
    "D1mw": "d1_write_misses",
    "DLmw": "ll_write_misses",
}


class Cachegrind(Case):
    def valgrind(self, *arguments):
        """With no environment, so that both tools' runs execute alike."""
        self.run_tool(shutil.which("valgrind"), *arguments, env={})

    def check(self, build, *arguments):
        self.run_tool(*build, "-O2", "-o", "app")
        self.valgrind("--tool=lackey", "--trace-mem=yes", "--log-file=log", "./app", *arguments)
        store = self.import_store("log")
        for geometry in GEOMETRIES:
            self.valgrind(
                "--tool=cachegrind",
                "--cache-sim=yes",
                "--cachegrind-out-file=out",
                *geometry,
                "./app",
                *arguments
            )
            lines = dict(
                line.split(":", 1)
                for line in (self.dir / "out").read_text().splitlines()
                if line.startswith(("events:", "summary:"))
            )
            theirs = dict(zip(lines["events"].split(), map(int, lines["summary"].split())))
            for ranks in (1, 3):
                result = self.analyze(store, "-a", "cache", *geometry, ranks=ranks)
                self.assertEqual(
                    {event: result.totals()[metric] for event, metric in COUNTERS.items()},
                    {event: theirs[event] for event in COUNTERS},
                )
                self.assert_additive(result)

    def test_stencil(self):
        self.check(["gcc", "-static", WORKLOADS / "stencil.c"], 24, 3)

    def test_sparse_product(self):
        self.check(["gcc", WORKLOADS / "spmv.c"], 3000, 2)

    def test_pointer_chase(self):
        self.check(["gcc", "-static", WORKLOADS / "chase.c"], 13, 60000)

    def test_exceptions(self):
        self.check(["g++", "-static", PROGRAMS / "templates.cpp"])
