"""Runs one file of tests, or the named tests in it. Usage: run_file.py FILE [CLASS[.TEST]...]"""
import importlib
import os
import shutil
import sys
import time
import unittest
from pathlib import Path

from harness import allow_huge_pages

MEMORY_FOLDER = "/dev/shm"
ROOM_NEEDED = 4 << 30


class TimedResult(unittest.TextTestResult):
    """Prints each test's time, and counts those that passed, which skipped ones did not."""

    passed = 0

    def startTest(self, test):
        super().startTest(test)
        self.start = time.monotonic()

    def addSuccess(self, test):
        self.passed += 1
        self.stream.write(f"{time.monotonic() - self.start:.1f} s, ")
        super().addSuccess(test)


def keep_scratch_in_memory():
    """hpcmem syncs all that it writes, which is slow on a disk."""
    if (
        os.access(MEMORY_FOLDER, os.W_OK)
        and not os.statvfs(MEMORY_FOLDER).f_flag & os.ST_NOEXEC
        and shutil.disk_usage(MEMORY_FOLDER).free >= ROOM_NEEDED
    ):
        os.environ.setdefault("TMPDIR", MEMORY_FOLDER)


def main(path, names):
    keep_scratch_in_memory()
    allow_huge_pages(False)
    sys.path.insert(0, str(path.parent))
    result = unittest.main(
        importlib.import_module(path.stem),
        argv=[path.name, *names],
        testRunner=unittest.TextTestRunner(verbosity=2, resultclass=TimedResult),
        exit=False,
    ).result
    if not result.wasSuccessful():
        sys.exit(1)
    if result.passed == 0:
        sys.exit(f"{path} ran no test")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
