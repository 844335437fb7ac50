"""Ways to damage a file or a run."""
import re

from harness import HPCMEM, PROGRAMS, Case, needs_own_allocator


def flip_byte(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 0x55
    path.write_bytes(content)


def cut(path, size):
    path.write_bytes(path.read_bytes()[:size])


@needs_own_allocator
class WithFaults(Case):
    """tests/programs/faults.c explains the settings."""

    def setUp(self):
        super().setUp()
        source = PROGRAMS / "faults.c"
        self.run_tool("mpicc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", "faults.so", source)

    def run_with_fault(self, arguments, output, ranks, **settings):
        settings["LD_PRELOAD"] = self.dir / "faults.so"
        variables = [f"{name}={value}" for name, value in settings.items()]
        launcher = self.command(ranks)[:-1]
        return self.launch(
            [*launcher, "env", *variables, HPCMEM, *arguments, "-o", output], timeout=60
        )

    def count_calls(self, arguments, ranks, **settings):
        process = self.run_with_fault(arguments, self.fresh_path(), ranks, **settings)
        return int(re.search(r"calls: (\d+)", process.stderr)[1])
