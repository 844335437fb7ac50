"""What a command costs."""
import csv
import os
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence, Union

Command = Sequence[Union[str, Path]]

ROOT = Path(__file__).resolve().parents[2]
ONE_MACHINE = ROOT / "jobs/one-machine.sh"


@dataclass
class Cost:
    cpu: float
    wall: float
    peak: float  # in MiB, of the largest process
    output: str


def measure_once(command: Command, worst_status: int = 0) -> Cost:
    start = time.monotonic()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if not 0 <= process.returncode <= worst_status:
        sys.exit(f"failed: {shlex.join([str(word) for word in command])}\n{output}")
    return Cost(
        usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss / 1024, output
    )


def measure(command: Command, repeats: int = 1) -> Cost:
    """User plus system time of the command and its children; the least of several runs."""
    costs = [measure_once(command) for _ in range(repeats)]
    cpu, wall = min(cost.cpu for cost in costs), min(cost.wall for cost in costs)
    return Cost(cpu, wall, max(cost.peak for cost in costs), costs[0].output)


def launcher(ranks: int) -> Command:
    if ranks == 1:
        return []
    # Idle priority leaves mpirun its share of a machine that has far fewer cores than ranks.
    crowded = ["--bind-to", "none", "chrt", "-i", "0"] if ranks > 64 else []
    return [ONE_MACHINE, "mpirun", "-n", str(ranks), *crowded]


def read_totals(result: Path) -> dict[str, int]:
    with open(result / "tables/totals.csv", newline="") as file:
        return {row["metric"]: int(row["value"]) for row in csv.DictReader(file)}


def print_table(heading: Sequence[str], rows: Sequence[Sequence[Union[str, float]]]) -> None:
    """As Markdown."""

    def spell(cell: Union[str, float]) -> str:
        return (
            cell
            if isinstance(cell, str)
            else f"{cell:.{2 if cell < 10 else 1 if cell < 100 else 0}f}"
        )

    print(f"\n| {' | '.join(heading)} |\n|---|{'--:|' * (len(heading) - 1)}")
    for row in rows:
        print(f"| {' | '.join(spell(cell) for cell in row)} |", flush=True)
