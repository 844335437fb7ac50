"""What a command costs."""
import resource
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence, Union

Command = Sequence[Union[str, Path]]


@dataclass
class Cost:
    cpu: float
    wall: float
    output: str


def measure(command: Command, repeats: int = 1) -> Cost:
    """User plus system time of the command and its children; the least of several runs."""
    costs = []
    for _ in range(repeats):
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
        process = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        after, wall = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic() - start
        if process.returncode != 0:
            sys.exit(f"failed: {shlex.join([str(word) for word in command])}\n{process.stdout}")
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        costs.append(Cost(cpu, wall, process.stdout))
    return Cost(min(cost.cpu for cost in costs), min(cost.wall for cost in costs), costs[0].output)


def peak_memory(cost: Cost) -> float:
    """In MiB, of a run of hpcmem with --stats."""
    [line] = [line for line in cost.output.splitlines() if "peak memory" in line]
    return float(line.split()[-1])
