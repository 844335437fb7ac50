"""Translated code does what native code does, and its trace is what other tracers see."""
# Labels: unsanitized
import os

import sequences
from harness import PROGRAMS, WITH_DYNAMORIO, Case, line_of, needs_dynamorio, needs_own_tracer

KERNELS = PROGRAMS / "kernels.c"
COUNTS = ("loads", "stores", "bytes_read", "bytes_written")
FLAGS = sequences.processor_flags()


def functions(result, module):
    return {
        row["function"]: row
        for row in result.scopes()
        if row["kind"] == "function"
        and row["module"].endswith(module)
        and row["file"].endswith((".c", ".f90"))
    }


@needs_own_tracer
class Sequences(Case):
    def test_same_state(self):
        seed = int(os.environ.get("HPCMEM_SEED", 1))
        (self.dir / "generated.s").write_text(sequences.generate(seed, 400))
        self.run_tool("gcc", "-O2", "-no-pie", PROGRAMS / "sequences.c", "generated.s", "-o", "app")
        # With the timer, signals come at any place inside a translation.
        for arguments in ([], ["200", "50"]):
            native = self.run_tool("./app", *arguments).stdout.splitlines()
            self.assertEqual(len(native), 400)
            store = self.fresh_path()
            run = self.hpcmem("record", "--whole", "-o", store, "./app", *arguments)
            self.assertEqual(run.stdout.splitlines(), native)
            self.assertNotIn("untraced", self.analyze("-a", "histogram", store).summary())


@needs_own_tracer
class Agreement(Case):
    def compare(self, compiler, options, source, peer):
        self.run_tool(compiler, *options, "-gdwarf-4", "-g", source, "-o", "app")
        own = self.analyze(self.record("./app", options=["--whole"]))
        other = self.analyze(self.record_with(peer, "./app"))
        found, expected = functions(own, "app"), functions(other, "app")
        self.assertEqual(sorted(found), sorted(expected))
        self.assertGreater(len(found), 1)
        for name, row in expected.items():
            self.assertEqual([found[name][m] for m in COUNTS], [row[m] for m in COUNTS], name)
            # The stack and the heap lie elsewhere.
            misses = int(row["d1_misses"])
            self.assertAlmostEqual(
                int(found[name]["d1_misses"]), misses, delta=30 + misses / 50, msg=name
            )

    def compare_all(self, processor, peer):
        for compiler, source in (
            ("gcc", KERNELS),
            ("clang", KERNELS),
            ("gfortran", PROGRAMS / "solver.f90"),
        ):
            for options in (["-O0"], ["-O3", f"-march={processor}", "-fno-inline"]):
                with self.subTest(compiler=compiler, options=options):
                    self.compare(compiler, options, source, peer)

    def test_with_lackey(self):
        """Valgrind cannot run AVX-512."""
        self.compare_all("x86-64-v3" if "avx2" in FLAGS else "x86-64", "lackey")

    @needs_dynamorio
    def test_with_drmemtrace(self):
        self.compare_all("native", "drmemtrace")

    @needs_dynamorio
    def test_aligned_blocks_of_a_static_program(self):
        (self.dir / "main.c").write_text(
            "#include <stdlib.h>\nint main(void) {\nvoid *a, *b = aligned_alloc(64, 640);\n"
            "if (posix_memalign(&a, 64, 1280)) return 1;\n"
            "return *(volatile char *)a = *(volatile char *)b = 0; }\n"
        )
        self.run_tool("gcc", "-g", "-static", "main.c", "-o", "app")
        objects = self.analyze(self.record("./app", env=WITH_DYNAMORIO)).table("objects")
        sizes = {row["name"]: row["size"] for row in objects}
        self.assertEqual([sizes[f"main.c:{n}"] for n in (3, 4)], ["640", "1280"])

    def test_objects(self):
        self.run_tool("gcc", "-O2", "-g", KERNELS, "-o", "app")
        result = self.analyze(self.record("./app"))
        uses = {(row["name"], row["loop"].split()[-1]) for row in result.table("object_loops")}
        self.assertIn((f"kernels.c:{line_of(KERNELS, 'particles')}", "chase"), uses)
        self.assertIn(("stack of p0.t0", "sum_locally"), uses)

    def test_masks_and_gathers(self):
        if "avx2" not in FLAGS:
            self.skipTest("the processor lacks AVX2")
        # Loads, stores, bytes read and bytes written, apart from the return.
        expected = {
            "streams_avx2": (256, 256, 8192, 8192),
            "masks_avx2": (512, 512, 6144, 6144),
            "gathers_avx2": (768, 256, 6144, 8192),
        }
        if "avx512f" in FLAGS:
            expected["masks_avx512"] = (384, 384, 5120, 5120)
            expected["scatters_avx512"] = (128, 640, 8192, 5120)
            expected["compresses_avx512"] = (128, 128, 8192, 5120)
        self.run_tool("gcc", "-O2", "-g", PROGRAMS / "vectors.c", "-o", "app")
        result = self.analyze(self.record("./app", "avx512" if "avx512f" in FLAGS else "avx2"))
        loops = {
            row["function"].partition(".")[0]: tuple(int(row[metric]) for metric in COUNTS)
            for row in result.scopes()
            if row["kind"] == "loop" and row["file"].endswith("vectors.c")
        }
        self.assertEqual(loops, expected)
