"""Runs hpcmem and reads its results."""
import base64
import csv
import ctypes
import os
import platform
import subprocess
import tempfile
import unittest
import zlib
from decimal import Decimal
from pathlib import Path

import h5py

HPCMEM = os.environ["HPCMEM"]
ROOT = Path(__file__).resolve().parents[2]
TRACES = ROOT / "tests/data/drmemtrace"
PROGRAMS = ROOT / "tests/programs"

# For a static program `record` prefers DynamoRIO, so only the tests that ask for it may find it.
os.environ.pop("DYNAMORIO_HOME", None)
DRRUN = os.environ.pop("DRRUN", None)
WITH_DYNAMORIO = {**os.environ, "DRRUN": DRRUN or ""}
needs_dynamorio = unittest.skipUnless(DRRUN, "DRRUN does not name DynamoRIO's drrun")

needs_own_tracer = unittest.skipUnless(platform.machine() == "x86_64", "it translates x86-64 only")

IS_SANITIZED = "HPCMEM_SANITIZED" in os.environ
needs_own_allocator = unittest.skipIf(IS_SANITIZED, "the sanitizers replace malloc")
only_unsanitized = unittest.skipIf(IS_SANITIZED, "it is slow, and shorter tests run the same code")

# Looking for devices is a fifth of what it costs to start a rank.
os.environ.update(HWLOC_PLUGINS_PATH=os.devnull, HWLOC_COMPONENTS="-pci,-linuxio")

# Sanitized ranks start slowly, and Open MPI leaks from libraries that it has unloaded.
MOST_RANKS = 3 if IS_SANITIZED else 512
MPIRUN = ["env", f"ASAN_OPTIONS={os.environ.get('ASAN_OPTIONS', '')}:detect_leaks=0", "mpirun"]


def needs_features(*names):
    """For a test outside tests/features that uses features which can be removed."""
    missing = [name for name in names if not (ROOT / "src/features" / name).is_dir()]
    return unittest.skipIf(missing, f"src/features has no {' or '.join(missing)}")


def allow_huge_pages(allowed):
    """For this process and its children. Clearing them can take half of a short job's time."""
    PR_SET_THP_DISABLE = 41
    ctypes.CDLL(None).prctl(PR_SET_THP_DISABLE, *map(ctypes.c_ulong, (not allowed, 0, 0, 0)))


def rank_counts(*counts):
    """Those that stay distinct under MOST_RANKS."""
    return sorted({min(count, MOST_RANKS) for count in counts})


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, strict=True))


def number(text):
    """Exactly, whether or not it has a fraction."""
    return Decimal(text) if "." in text else int(text)


def reference_data():
    """The folder of other people's data, which is not part of the project."""
    if "HPCMEM_REFERENCE_DATA" not in os.environ:
        raise unittest.SkipTest("HPCMEM_REFERENCE_DATA is not set")
    return Path(os.environ["HPCMEM_REFERENCE_DATA"])


def line_of(source, tag):
    """The number of the line whose comment has "@tag"."""
    lines = Path(source).read_text().splitlines()
    [found] = [n for n, line in enumerate(lines, 1) if f"@{tag}" in line.split()]
    return found


class Result:
    def __init__(self, folder, process):
        self.folder = folder
        self.stdout = process.stdout
        self.stderr = process.stderr

    def table(self, name):
        return read_csv(self.folder / "tables" / f"{name}.csv")

    def totals(self):
        return {row["metric"]: number(row["value"]) for row in self.table("totals")}

    def scopes(self):
        """The rows of experiment.csv, each with its ancestors, outermost first."""
        rows = read_csv(self.folder / "experiment.csv")
        for row in rows:
            parent = rows[int(row["parent"])] if row["parent"] else None
            row["ancestors"] = parent["ancestors"] + [parent] if parent else []
        return rows

    def text(self, name):
        return (self.folder / name).read_text()

    def page_data(self):
        """The JSON in report.html."""
        packed = self.text("report.html").partition('type="text/plain">')[2].partition("<")[0]
        return zlib.decompress(base64.b64decode(packed + "==")).decode()

    def summary(self):
        """Standard output with its line wrapping undone."""
        return " ".join(self.stdout.split())

    def methods(self):
        """The section "Method" of experiment.txt, likewise."""
        return " ".join(
            self.text("experiment.txt").partition("\nMethod\n")[2].split("\n\n")[0].split()
        )

    def contents(self):
        """Every file's bytes; for profile.h5, every dataset's."""
        files = {
            str(path.relative_to(self.folder)): path.read_bytes()
            for path in self.folder.rglob("*")
            if path.is_file() and path.suffix != ".h5"
        }
        with h5py.File(self.folder / "profile.h5", "r") as profile:
            files.update({f"profile.h5/{name}": profile[name][:].tobytes() for name in profile})
        return files


class Case(unittest.TestCase):
    """Each test runs in a scratch folder of its own."""

    # Otherwise `hpcmem` takes it out of a recording, so that results are the same everywhere.
    keeps_machine = False

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="hpcmem-test-")
        self.addCleanup(scratch.cleanup)
        self.dir = Path(scratch.name).resolve()

    def launch(self, command, timeout=300, **options):
        return subprocess.run(
            [str(word) for word in command],
            cwd=self.dir,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            **options,
        )

    def run_tool(self, *command, **options):
        process = self.launch(command, **options)
        self.assertEqual(process.returncode, 0, process.stderr)
        return process

    def hpcmem(self, *arguments, ranks=1, **options):
        process = self.run_tool(*self.command(ranks), *arguments, **options)
        if arguments[:1] == ("record",) and "-o" in arguments and not self.keeps_machine:
            for path in (self.dir / arguments[arguments.index("-o") + 1]).glob("part-*.h5"):
                with h5py.File(path, "r+") as part:
                    part.attrs.pop("machine", None)
        return process

    @staticmethod
    def command(ranks):
        if ranks == 1:
            return [HPCMEM]
        return [*MPIRUN, "-n", min(ranks, MOST_RANKS), HPCMEM]

    def fresh_path(self):
        return Path(tempfile.mkdtemp(dir=self.dir)) / "out"

    def analyze(self, *arguments, **options):
        folder = self.fresh_path()
        return Result(folder, self.hpcmem("-o", folder, *arguments, **options))

    def import_store(self, *arguments, **options):
        store = self.fresh_path()
        self.hpcmem("import", "-o", store, *arguments, **options)
        return store

    def record(self, *program, options=(), **more):
        store = self.fresh_path()
        self.hpcmem("record", *options, "-o", store, "--", *program, **more)
        return store

    def record_with(self, tracer, *program, **more):
        return self.record(*program, options=["--tracer", tracer], env=WITH_DYNAMORIO, **more)

    def assert_one_error(self, process, *phrases, status=1):
        errors = [line for line in process.stderr.splitlines() if line.startswith("hpcmem:")]
        errors = [line for line in errors if "million references at" not in line]
        self.assertEqual(len(errors), 1, process.stderr)
        for phrase in phrases:
            self.assertIn(str(phrase), errors[0])
        self.assertEqual(process.returncode, status, process.stderr)

    def assert_refused(self, arguments, *phrases, ranks=1, status=1, **options):
        """One error with the phrases, and nothing left behind."""
        folder = self.fresh_path()
        process = self.launch([*self.command(ranks), *arguments, "-o", folder], **options)
        self.assert_one_error(process, *phrases, status=status)
        self.assertEqual(list(folder.parent.iterdir()), [])

    def assert_same(self, first, second, ignoring=()):
        left, right = first.contents(), second.contents()
        self.assertEqual(sorted(left), sorted(right))
        self.assertEqual(
            [name for name in left if left[name] != right[name] and name not in ignoring], []
        )
        self.assertEqual(first.stdout, second.stdout)

    def assert_valid_xml(self, path, schema):
        self.run_tool("xmllint", "--noout", "--nonet", "--schema", ROOT / "xml" / schema, path)

    def assert_additive(self, result):
        """Children add up to their parent, and the program row is the trace's total."""
        scopes, totals = result.scopes(), result.totals()
        metrics = [name for name in scopes[0] if name in totals]
        metrics = [name for name in metrics if scopes[0][name]]
        self.assertNotEqual(metrics, [])
        for metric in metrics:
            sums = [0] * len(scopes)
            for row in scopes[1:]:
                sums[int(row["parent"])] += number(row[metric])
            self.assertEqual(number(scopes[0][metric]), totals[metric])
            self.assertEqual(
                [
                    row["id"]
                    for row, total in zip(scopes, sums)
                    if row["kind"] != "line" and number(row[metric]) != total
                ],
                [],
            )
