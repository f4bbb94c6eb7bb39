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
    # These two are known only for a run that was watched.
    peak_mib: float
    proved_after: float
    # CPU seconds of the process itself, and of all that it started.
    own_cpu: float
    children_cpu: float

    @property
    def cpu(self) -> float:
        return self.own_cpu + self.children_cpu


def high_water_mark(pid: int) -> float:
    """The process's own peak. What `wait` reports would include this script's size at the fork."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024
    except (OSError, IndexError):
        return 0


def cpu_seconds(pid: int) -> tuple[float, float]:
    """Of a process that has ended and has not been reaped: its own, and its children's."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    ticks = [int(field) / os.sysconf("SC_CLK_TCK") for field in fields[11:15]]
    return ticks[0] + ticks[1], ticks[2] + ticks[3]


def run(side: Side, watch: bool = False) -> Cost:
    side.before()
    # Otherwise one side pays for writing out the other's files.
    os.sync()
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        process = subprocess.Popen(side.command, stdout=log, stderr=log, stdin=subprocess.DEVNULL)
        peak, proved_after = 0.0, None
        ended = os.WEXITED | os.WNOWAIT
        while watch and os.waitid(os.P_PID, process.pid, ended | os.WNOHANG) is None:
            peak = max(peak, high_water_mark(process.pid))
            if proved_after is None and side.proof.encode() in os.pread(log.fileno(), 1 << 20, 0):
                proved_after = time.perf_counter() - started
            time.sleep(0.005)
        os.waitid(os.P_PID, process.pid, ended)
        seconds = time.perf_counter() - started
        own, children = cpu_seconds(process.pid)
        code = process.wait()
        log.seek(0)
        output = log.read()
    if code != side.exit_code or side.proof not in output:
        sys.exit(f"{side.command} exited with {code} without {side.proof!r}:\n{output[-2000:]}")
    return Cost(seconds, peak, proved_after or seconds, own, children)


def compare(one: Side, other: Side, rounds: int) -> tuple[float, float, float]:
    return medians([(run(one).seconds, run(other).seconds) for _ in range(rounds)])


def medians(pairs: list[tuple[float, float]]) -> tuple[float, float, float]:
    """The median time of each side, and the median of the rounds' ratios."""
    return (
        statistics.median(first for first, _ in pairs),
        statistics.median(second for _, second in pairs),
        statistics.median(first / second for first, second in pairs),
    )
