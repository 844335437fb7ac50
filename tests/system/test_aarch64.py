"""The translator's AArch64 back end, under qemu.

Alone, this builds only the tracer for AArch64, and records with this machine's hpcmem.
tests/aarch64.sh sets HPCMEM_AARCH64 to a whole build for AArch64, which then records, and adds the
longer tests."""
# Labels: unsanitized
import bisect
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections import defaultdict
from pathlib import Path

import aarch64_sequences as sequences
import stores
from harness import HPCMEM, PROGRAMS, ROOT, TRACES, Case, Result, needs_features

sys.path.append(str(ROOT / "tests/benchmark"))
from slow_programs import PROGRAMS as SLOW_PROGRAMS  # noqa: E402

WHOLE_BUILD = os.environ.get("HPCMEM_AARCH64")
SYSROOT = os.environ.get("HPCMEM_AARCH64_ROOT", "/usr/aarch64-linux-gnu")
needs_whole_build = unittest.skipUnless(WHOLE_BUILD, "tests/aarch64.sh runs it")

CROSS = "aarch64-linux-gnu-"
RUNTIME = ROOT / "src/runtime"
OWN_FLAGS = [
    "-std=c11",
    "-O2",
    "-D_GNU_SOURCE",
    "-Wall",
    "-Wextra",
    "-Wconversion",
    "-Werror",
    f"-I{ROOT}/src",
]
FREQUENT = ["--burst", "3", "--overhead", "300"]
SEED = int(os.environ.get("HPCMEM_SEED", 1))
LARGE_PAGE = 65536
recorder = []


def qemu(bits=512, *options):
    """0 bits are for a processor without SVE, LSE or pointer authentication."""
    cpu = f"max,pauth-impdef=on,sve-default-vector-length={bits // 8}" if bits else "cortex-a72"
    return ["qemu-aarch64", "-L", SYSROOT, "-cpu", cpu, *options]


def setUpModule():
    scratch = tempfile.TemporaryDirectory(prefix="hpcmem-test-")
    unittest.addModuleCleanup(scratch.cleanup)
    library = Path(scratch.name) / "lib/hpcmem/libhpcmem_tracer.so"
    if WHOLE_BUILD:
        shutil.copytree(Path(WHOLE_BUILD).parent / "lib/hpcmem", library.parent)
        recorder.extend(qemu())
    else:
        library.parent.mkdir(parents=True)
        sources = [*RUNTIME.glob("*.c"), *RUNTIME.glob("aarch64/*.c")]
        flags = ["-shared", "-fPIC", "-fvisibility=hidden", "-Wl,-z,now"]
        subprocess.run([f"{CROSS}gcc", *OWN_FLAGS, *flags, *sources, "-o", library], check=True)
    # With large pages, qemu refuses system calls on the part of a page that is past a file's end.
    os.truncate(library, (library.stat().st_size // LARGE_PAGE + 1) * LARGE_PAGE)
    recorder.append(shutil.copy(WHOLE_BUILD or HPCMEM, scratch.name))


class Emulated(Case):
    def build(self, *arguments, compiler="gcc"):
        self.run_tool(CROSS + compiler, *arguments, "-o", "app")

    def trace(self, emulator, *arguments, mode=("--whole",)):
        """Checks that the output is the native one, and returns the store."""
        native = self.run_tool(*emulator, "./app", *arguments).stdout
        store = self.fresh_path()
        run = self.run_tool(
            *recorder, "record", "-q", *mode, "-o", store, "--", *emulator, "./app", *arguments
        )
        self.assertEqual(run.stdout.splitlines(), native.splitlines())
        return store


class Translation(Emulated):
    def test_random_sequences_leave_the_same_state(self):
        (self.dir / "generated.s").write_text(
            sequences.random_sequences(SEED, 600 if WHOLE_BUILD else 60)
        )
        self.build("-O2", "-no-pie", PROGRAMS / "sequences.c", "generated.s")
        for bits in (128, 512):
            # Signals come at any place inside a translation only if qemu takes single steps.
            for options, arguments in (([], []), (["-singlestep"], [200, 500])):
                store = self.trace(qemu(bits, *options), *arguments)
                self.assertNotIn("untraced", self.analyze("-a", "histogram", store).summary())

    def traced_bytes(self, store):
        symbols = [line.split() for line in self.run_tool(f"{CROSS}nm", "app").stdout.splitlines()]
        addresses = {fields[2]: int(fields[0], 16) for fields in symbols if len(fields) == 3}
        starts = [addresses[f"sequence{n}"] for n in range(len(sequences.ACCESSES))]
        touched, number = defaultdict(set), None
        for kind, address, size in stores.references(store):
            if kind == "I":
                number = bisect.bisect(starts, address) - 1
            elif sequences.ARENA <= address - addresses["state"] < sequences.END:
                first = address - addresses["state"]
                touched[number].update(range(first, first + size))
        return touched

    def test_each_access_has_the_bytes_that_it_really_touches(self):
        (self.dir / "generated.s").write_text(sequences.each_access(SEED))
        self.build("-O2", "-no-pie", PROGRAMS / "aarch64/touched.c", "generated.s")
        for bits in (128, 512):
            lines = self.run_tool(*qemu(bits), "./app", "probe").stdout.splitlines()
            self.assertGreater(sum(line != "" for line in lines), 0.9 * len(sequences.ACCESSES))
            traced = self.traced_bytes(self.trace(qemu(bits)))
            wrong = [
                template
                for number, (template, line) in enumerate(zip(sequences.ACCESSES, lines))
                if traced[number] != set(map(int, line.split()))
            ]
            self.assertEqual(wrong, [], bits)

    def test_exclusive_pairs_are_whole_and_all_code_is_flushed(self):
        sources = [RUNTIME / "code_writer.c", *RUNTIME.glob("aarch64/*.c")]
        self.build(
            *OWN_FLAGS, PROGRAMS / "aarch64/emitted_code.c", *sources, "-Wl,--wrap=__clear_cache"
        )
        self.assertEqual(self.run_tool(*qemu(), "./app").stdout, "checked\n")

    def test_a_kernel_has_its_counts_calls_and_objects(self):
        source = ROOT / "jobs/examples/heat.c"
        self.build(
            "-O3",
            "-g",
            "-march=armv8.2-a+sve",
            "-fno-inline",
            "-mbranch-protection=standard",
            source,
        )
        for emulator in (qemu(128), qemu(512, "-p", LARGE_PAGE)):
            result = self.analyze(self.trace(emulator, 102, 1))
            [relax] = [
                row for row in result.scopes() if (row["kind"], row["line"]) == ("loop", "8")
            ]
            self.assertEqual(int(relax["bytes_written"]), 2 * 100 * 100 * 8)
            self.assertLessEqual(
                {"plate", "scratch"}, {row["variable"] for row in result.table("objects")}
            )
            callers = {
                row["called_at"]
                for row in result.table("callers")
                if row["function"].startswith("relax")
            }
            self.assertEqual(callers, {"heat.c:23 in main", "heat.c:24 in main"})


class Programs(Emulated):
    def check(self, *arguments, processors=(512,)):
        for bits in processors:
            for mode in (FREQUENT, ["--whole"]):
                with self.subTest(arguments=arguments, bits=bits, mode=mode):
                    self.hpcmem("info", "--verify", self.trace(qemu(bits), *arguments, mode=mode))

    def test_threads_and_signals(self):
        self.build(
            "-O2",
            "-D_GNU_SOURCE",
            "-DTHREADS=24",
            "-pthread",
            "-mbranch-protection=standard",
            PROGRAMS / "hazards.c",
        )
        # An emulator cannot keep up with the hazard "timers". The sequences have their own timers.
        for hazard in "faults threads switches waits generates".split()[
            : None if WHOLE_BUILD else 1
        ]:
            self.check(hazard, processors=(0, 512))

    @needs_whole_build
    def test_exceptions(self):
        self.build("-O2", "-mbranch-protection=standard", PROGRAMS / "throws.cpp", compiler="g++")
        self.check(300, processors=(0, 128))


@needs_whole_build
class WholeProgram(Emulated):
    def analyze_there(self, *arguments):
        folder = self.fresh_path()
        return Result(folder, self.run_tool(*recorder, "-o", folder, *arguments))

    def test_either_architecture_gives_the_same_result(self):
        source = ROOT / "jobs/examples/counters.c"
        self.build("-O2", "-g", "-pthread", source)
        self.run_tool("cc", "-O2", "-g", "-pthread", source, "-o", "own")
        for store in (self.trace(qemu()), self.record("./own"), TRACES / "falseshare_zip"):
            options = ["-a", "all", "--machine", "grace", store]
            self.assert_same(self.analyze(*options), self.analyze_there(*options))

    @needs_features("advice")
    def test_slow_programs_get_the_same_kinds_of_advice(self):
        caches = ["--machine", "zen3", "--D1", "32K,8,64", "--L2", "256K,8,64", "--LL", "2M,16,64"]
        examples = [
            ("heat.c", [600, 1], "interchange"),
            ("matrix.c", [], "interchange"),
            ("counters.c", [], "false-sharing"),
        ]
        cases = [(ROOT / "jobs/examples" / name, *rest) for name, *rest in examples]
        cases += [
            (one.source, one.small, one.kind) for one in SLOW_PROGRAMS if one.kind != "first-touch"
        ]
        for source, arguments, kind in cases:
            with self.subTest(source.name):
                compiler = {".c": "gcc", ".cpp": "g++", ".f90": "gfortran"}[source.suffix]
                self.build(
                    "-O2",
                    "-g",
                    "-fopenmp",
                    "-cpp",
                    "-march=armv8.2-a+sve",
                    source,
                    compiler=compiler,
                )
                result = self.analyze(*caches, self.trace(qemu(256), *arguments))
                self.assertEqual(result.table("advice")[0]["kind"], kind, result.stdout)
