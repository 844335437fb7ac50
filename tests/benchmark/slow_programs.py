"""The slow programs, each of which has its fix behind the macro FIXED."""
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).resolve().parents[1] / "programs/slow"
COMPILERS = {".c": ["gcc"], ".cpp": ["g++"], ".f90": ["gfortran", "-cpp"]}


class Program(NamedTuple):
    file: str
    variable: str
    small: tuple[int, int]  # arguments for the tests' small machine
    large: tuple[int, int]  # for a real one

    @property
    def source(self) -> Path:
        return FOLDER / self.file

    @property
    def kind(self) -> str:
        return self.source.stem

    def build_command(self, flags: str, is_fixed: bool, output: Path) -> list[str]:
        fix = ["-DFIXED"] if is_fixed else []
        compiler = COMPILERS[self.source.suffix]
        return [
            *compiler,
            *flags.split(),
            "-g",
            "-fopenmp",
            *fix,
            str(self.source),
            "-o",
            str(output),
        ]


PROGRAMS = [
    Program("interchange.f90", "pressure", (700, 4), (3000, 100)),
    Program("split.cpp", "particles", (50_000, 20), (2_000_000, 600)),
    Program("block.c", "table", (1 << 19, 16), (1 << 25, 400)),
    Program("fuse.f90", "position", (200_000, 8), (8_000_000, 200)),
    Program("conflict.c", "matrix", (128, 60), (128, 100_000)),
    Program("irregular.cpp", "mesh.temperature", (400_000, 3), (16_000_000, 30)),
    Program("chase.c", "nodes", (1 << 18, 3), (1 << 22, 8)),
    Program("tlb.c", "slots", (3000, 200), (5000, 200_000)),
    Program("false-sharing.c", "hits", (1000, 2000), (1000, 500_000)),
    Program("true-sharing.cpp", "total", (1000, 2000), (1000, 100_000)),
    Program("first-touch.f90", "field", (1_000_000, 4), (16_000_000, 200)),
    Program("allocation.cpp", "scratch", (8, 20_000), (5_000_000, 150)),
    Program("imbalance.c", "", (1000, 4), (1000, 8000)),
    Program("stream.f90", "energy", (400_000, 6), (16_000_000, 200)),
    Program("not-memory.c", "", (1000, 2000), (1000, 2_000_000)),
]
