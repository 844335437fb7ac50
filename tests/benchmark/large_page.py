#!/usr/bin/env python3
"""The size and speed of report.html, for 512 ranks and over 100,000 scopes."""
import os
import random
import tempfile
import time
from pathlib import Path

from chromium import start_browser, wait_until_drawn
from measure import ROOT, measure, print_table

HPCMEM = os.environ.get("HPCMEM", str(ROOT / "build/hpcmem"))
RANKS, LINES, METRICS = 512, 100_000, 24


def write_costs(path: Path) -> None:
    """As many metrics as a recording has. Their values are random, and so hardly deflate."""
    generator = random.Random(1)
    names = ",".join(f"metric{number}" for number in range(METRICS))
    with open(path, "w") as file:
        print(f"rank,file,function,line,{names}", file=file)
        for line in range(LINES):
            place = f"file{line // 500}.c,function{line // 20},{line % 500 + 1}"
            values = (int(10 ** generator.uniform(0, 7)) for _ in range(METRICS))
            print(line % RANKS, place, *values, sep=",", file=file)


def main() -> None:
    with tempfile.TemporaryDirectory() as name, start_browser() as browser:
        folder = Path(name)
        write_costs(folder / "costs.csv")
        ratios = [f"--derive=ratio{number}=metric{number}/metric0" for number in range(1, 9)]
        measure([HPCMEM, "-f", "html", *ratios, "-o", folder / "result", folder / "costs.csv"])
        page = folder / "result/report.html"
        seconds = []
        for state in ("", "tab=code", "tab=code&query=function12"):
            browser.get("about:blank")
            start = time.monotonic()
            browser.get(f"{page.as_uri()}#{state}")
            wait_until_drawn(browser)
            seconds.append(time.monotonic() - start)
        heading = ["Page", "size (MB)", "findings (s)", "tree (s)", "search (s)"]
        print_table(heading, [[f"{RANKS} ranks", page.stat().st_size / 1e6, *seconds]])


if __name__ == "__main__":
    main()
