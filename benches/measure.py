"""Times two commands against each other, taking turns."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Side:
    """A command, and what it must print and return for its time to count."""

    command: Sequence[str | Path]
    proof: str
    exit_code: int = 0
    before: Callable[[], None] = lambda: None


@dataclass
class Cost:
    seconds: float
    peak_mib: float


def high_water_mark(pid: int) -> float:
    """The process's own peak. What `wait` reports would include this script's size at the fork."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024
    except (OSError, IndexError):
        return 0


def run(side: Side, watch_memory: bool = False) -> Cost:
    side.before()
    # Otherwise one side pays for writing out the other's files.
    os.sync()
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = subprocess.Popen(side.command, stdout=log, stderr=log, stdin=subprocess.DEVNULL)
        peak = 0.0
        while watch_memory and process.poll() is None:
            peak = max(peak, high_water_mark(process.pid))
            time.sleep(0.002)
        code = process.wait()
        seconds = time.perf_counter() - started
        log.seek(0)
        output = log.read()
    if code != side.exit_code or side.proof not in output:
        sys.exit(f"{side.command} exited with {code} without {side.proof!r}:\n{output[-2000:]}")
    return Cost(seconds, peak)


def compare(one: Side, other: Side, rounds: int) -> tuple[float, float, float]:
    """The median time of each side, and the median of the rounds' ratios."""
    pairs = [(run(one).seconds, run(other).seconds) for _ in range(rounds)]
    return (
        statistics.median(first for first, _ in pairs),
        statistics.median(second for _, second in pairs),
        statistics.median(first / second for first, second in pairs),
    )
