"""Under very frequent short bursts, programs give their native output and status."""
# Labels: long unsanitized
import ctypes.util
import os
import re
import shutil
import sys

from harness import HPCMEM, MPIRUN, PROGRAMS, ROOT, Case, needs_own_tracer

REPEATS = int(os.environ.get("HPCMEM_REPEATS", 1))
FREQUENT = ["--burst", "3", "--overhead", "300"]
STENCIL = ROOT / "jobs/examples/stencil.c"


@needs_own_tracer
class Hazards(Case):
    def check(self, *command, launcher=(), modes=(FREQUENT,), **options):
        native = self.run_tool(*launcher, *command, **options)
        self.assertNotEqual(native.stdout, "")
        for mode in list(modes) * REPEATS:
            # On a busy machine, a short program can miss all bursts. Such a run does not count.
            self.assertTrue(
                any(self.is_traced(native, launcher, mode, command, options) for _ in range(20))
            )

    def is_traced(self, native, launcher, mode, command, options):
        store = self.fresh_path()
        record = [HPCMEM, "record", "-q", *mode, "-o", store, "--"]
        run = self.run_tool(*launcher, *record, *command, **options)
        self.assertEqual((run.stdout, run.stderr), (native.stdout, native.stderr))
        info = self.hpcmem("info", "--verify", store).stdout
        shutil.rmtree(store)
        return re.search(r"data accesses +[\d,]{5}", info)

    def build_hazards(self):
        """Without -g."""
        self.run_tool(
            "gcc", "-O2", "-D_GNU_SOURCE", "-pthread", PROGRAMS / "hazards.c", "-ldl", "-o", "app"
        )

    def test_own_programs(self):
        self.build_hazards()
        for step in (1, 2):
            self.run_tool(
                "gcc",
                "-O2",
                "-shared",
                "-fPIC",
                f"-DSTEP={step}",
                "-DLEAVES_BURST",
                PROGRAMS / "plugin.c",
                "-o",
                f"{step}.so",
            )
        hazards = "faults timers switches plugins children threads waits masks generates patches"
        for mode in hazards.split():
            with self.subTest(mode):
                self.check("./app", mode, "./1.so", "./2.so", modes=(FREQUENT, ["--whole"]))

    def test_another_allocator(self):
        self.build_hazards()
        library = ctypes.util.find_library("jemalloc")
        self.check("./app", "allocations", env={**os.environ, "LD_PRELOAD": library})

    def test_exceptions(self):
        self.run_tool("g++", "-O2", PROGRAMS / "throws.cpp", "-o", "app")
        self.check("./app", "20000")

    def test_python(self):
        script = (
            "import concurrent.futures as f, json, zlib\n"
            "def work(k):\n"
            "    return zlib.crc32(json.dumps([[i, k / 7] for i in range(40000)]).encode())\n"
            "print(list(f.ThreadPoolExecutor(3).map(work, range(4))))"
        )
        self.check(sys.executable, "-c", script)

    def test_compiler(self):
        self.check("gcc", "-O2", "-D_GNU_SOURCE", "-S", "-o", "-", PROGRAMS / "hazards.c")

    def test_xz(self):
        self.check("sh", "-c", f"head -c 1000000 '{HPCMEM}' | xz -T2 --block-size=200000 | cksum")

    def test_jvm(self):
        if not shutil.which("javac"):
            self.skipTest("there is no JDK")
        (self.dir / "Main.java").write_text(
            "public class Main { public static void main(String[] a) { System.out.println("
            "java.util.stream.IntStream.range(0, 2000000).parallel().mapToObj(Integer::toString)"
            ".mapToLong(String::hashCode).sum()); } }"
        )
        self.run_tool("javac", "Main.java")
        self.check("java", "-Xmx32m", "Main")

    def test_mpi_and_openmp(self):
        environment = {**os.environ, "OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
        for wrapper, launcher in (("mpicc", MPIRUN), ("mpicc.mpich", ["mpiexec.mpich"])):
            for compiler in ("gcc", "clang"):
                with self.subTest(wrapper=wrapper, compiler=compiler):
                    chosen = {**environment, "OMPI_CC": compiler, "MPICH_CC": compiler}
                    self.run_tool(wrapper, "-O2", "-fopenmp", STENCIL, "-o", "app", env=chosen)
                    self.check("./app", 300, 200, launcher=[*launcher, "-n", 2], env=environment)
