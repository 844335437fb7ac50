"""Records the benchmark's traces: with DynamoRIO if DRRUN names its drrun, or else with lackey."""
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

from measure import ONE_MACHINE, ROOT, Command, measure

HERE = Path(__file__).resolve().parent
EXAMPLES = ROOT / "jobs/examples"
DRRUN = os.environ.get("DRRUN", "")

WORKLOADS: dict[str, list[str]] = {
    "stencil": ["100", "5"],
    "spmv": ["100000", "6"],
    "chase": ["20", "5000000"],
    "threaded": ["1000000", "6"],
    "compiler": [],
    "mpi": ["500", "4"],
}


def build_workload(name: str, folder: Path) -> Command:
    program = folder / f"{name}.bin"
    if name == "mpi":
        measure(["mpicc", "-O2", "-g", "-fopenmp", EXAMPLES / "stencil.c", "-o", program])
        return [program, *WORKLOADS[name]]
    if name != "compiler":
        measure(["gcc", "-O2", "-g", "-pthread", HERE / f"workloads/{name}.c", "-o", program])
        return [program, *WORKLOADS[name]]
    measure(["gcc", "-E", HERE / "workloads/spmv.c", "-o", folder / "spmv.i"])
    compiler = measure(["gcc", "-print-prog-name=cc1"]).output.strip()
    return [compiler, "-quiet", "-O1", folder / "spmv.i", "-o", os.devnull]


def record_with_lackey(program: Command, trace: Path) -> None:
    """Writes drmemtrace's format, so that the rest of the benchmark is the same."""
    types = {b"I ": [10], b" L": [0], b" S": [1], b" M": [0, 1]}
    record = struct.Struct("<HHQ").pack
    lackey: Command = ["valgrind", "-q", "--tool=lackey", "--trace-mem=yes", *program]
    with open(trace / "lackey.trace.gz", "wb") as file, subprocess.Popen(
        ["gzip", "-1"], stdin=subprocess.PIPE, stdout=file
    ) as gzip, subprocess.Popen(lackey, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as log:
        assert gzip.stdin and log.stderr
        gzip.stdin.write(record(25, 0, 1) + record(22, 4, 1) + record(24, 4, 1))
        for line in log.stderr:
            for kind in types.get(line[:2], []):
                address, size = line[3:].split(b",")
                gzip.stdin.write(record(kind, int(size), int(address, 16)))
        gzip.stdin.write(record(26, 0, 0))


def obtain_trace(name: str, folder: Path) -> Path:
    trace = folder / (name if DRRUN else f"{name}-lackey")
    if not trace.exists():
        print(f"recording {name}", file=sys.stderr)
        unfinished = folder / "unfinished"
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir()
        program = build_workload(name, folder)
        if DRRUN:
            traced: Command = [DRRUN, "-t", "drmemtrace", "-offline", "-outdir", unfinished, "--"]
            if name == "mpi":
                threads = ["env", "OMP_NUM_THREADS=2", "OMP_WAIT_POLICY=passive"]
                first_rank: Command = ["mpirun", "-n", "1", *program, ":", "-n", "1"]
                traced = [*threads, ONE_MACHINE, *first_rank, *traced]
            measure([*traced, *program])
            measure(peer_command(next(unfinished.iterdir()), ["-tool", "basic_counts"]))
        else:
            record_with_lackey(program, unfinished)
        unfinished.rename(trace)
    return next(trace.iterdir())


def peer_command(trace: Path, tool: Command) -> Command:
    return [DRRUN, "-t", "drmemtrace", "-indir", trace, "-jobs", "1", *tool]
