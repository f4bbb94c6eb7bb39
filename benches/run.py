#!/usr/bin/env python3
"""Measures the grader against its peers and against itself, and prints a Markdown table.

Usage: benches/run.py [WORD...]   Only the rows whose name has one of the words.

GRADER_BENCH_CLASS names a folder of matchstick projects to grade beside the example class.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import marking
import workloads
from measure import Side, compare, medians, run

ROOT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
GRADER = TARGET / "release/grader"
CASES_A_STUDENT = 20


class Table:
    def __init__(self, words: list[str]) -> None:
        self.words = words
        self.misses = 0
        print("| Work | Grader | Other side | Ratio | Limit |\n|---|--:|--:|--:|--:|")

    def wants(self, name: str) -> bool:
        return not self.words or any(word in name for word in self.words)

    def row(self, name: str, figures: list[str], ratio: float, goal: float | None) -> None:
        missed = goal is not None and ratio > goal
        self.misses += missed
        verdict = "" if goal is None else f"{goal:g}{' MISSED' if missed else ''}"
        print(f"| {name} | {' | '.join(figures)} | {ratio:.3g} | {verdict} |", flush=True)

    def time(self, name: str, sides: tuple[Side, Side], goal: float | None, rounds: int) -> None:
        if self.wants(name):
            *times, ratio = compare(*sides, rounds)
            self.row(name, [f"{seconds:.3g} s" for seconds in times], ratio, goal)


def grading(program: Path, suite: Path, count: int, isolation: str = "required") -> Side:
    command: list[str | Path] = [GRADER, "run", program, "--suite", suite]
    return Side([*command, "--isolation", isolation], f"Score: {count}/{count} ")


def piped_rows(table: Table, work: Path, program: Path) -> None:
    suite = workloads.piped_suite(work / "piped", 1000)
    cases = workloads.trycmd_cases(work / "trycmd", 1000)
    trycmd = Side([workloads.install_trycmd(TARGET / "bench"), program, cases], "999.toml ... ok")
    unconfined, confined = grading(program, suite, 1000, "off"), grading(program, suite, 1000)
    table.time("1,000 piped cases, unconfined, against trycmd", (unconfined, trycmd), 0.7, 15)
    table.time("1,000 piped cases, confined, against trycmd", (confined, trycmd), 0.8, 15)
    many = grading(program, workloads.piped_suite(work / "many", 10_000), 10_000)
    table.time("10,000 cases against 1,000", (many, confined), 11, 5)


def session_rows(table: Table, work: Path, program: Path) -> None:
    peers = workloads.install_python_peers(TARGET / "bench")
    passing = grading(program, workloads.session_suite(work / "sessions", 100), 100)
    script = [peers / "python", workloads.PROGRAMS / "with_pexpect.py", program]
    pexpect = Side([*script, "100", str(workloads.EXCHANGES)], "100 passed")
    table.time("100 sessions, confined, against pexpect", (passing, pexpect), 0.45, 11)
    one_job = Side([*passing.command, "--jobs", "1"], passing.proof)
    table.time("The same sessions on one job, against pexpect", (one_job, pexpect), 0.65, 11)

    few = grading(program, workloads.session_suite(work / "few", 10), 10)
    checks = workloads.check50_checks(work / "checks", program, 10)
    check50 = Side([peers / "check50", "--dev", checks, "--output", "ansi"], ":) doubles")
    table.time("10 sessions, confined, against check50", (few, check50), None, 1)

    for which, at, goal in [("first", 0, 1), ("last", workloads.EXCHANGES, None)]:
        wrong = grading(program, workloads.session_suite(work / which, 100, wrong_at=at), 100)
        failing = Side(wrong.command, "Cases: 100 failed", exit_code=1)
        name = f"100 sessions failing on their {which} prompt, against passing"
        table.time(name, (failing, passing), goal, 21)


def call_row(table: Table, work: Path) -> None:
    # A Python with few packages starts soonest, which is the harder comparison.
    python = workloads.install_python_peers(TARGET / "bench") / "python"
    lab = workloads.call_suite(work / "calls", python, 200)
    calls = grading(lab / "work", lab / "suite", 200)
    one_job = Side([*calls.command, "--jobs", "1"], calls.proof)
    loop = 'for n in $(seq 200); do "$0" -c pass || exit; done; echo started'
    starts = Side(["sh", "-c", loop, python], "started")
    table.time("200 calls on one job, against starting Python 200 times", (one_job, starts), 1.5, 5)


def pytest_row(table: Table, work: Path) -> None:
    name = "100 passing pytest tests, against pytest by itself"
    if not table.wants(name):
        return
    python = workloads.install_python_peers(TARGET / "bench") / "python"
    lab = workloads.pytest_suite(work / "pytest", python, 100)
    # Like a submission that is graded, it starts with no compiled files.
    fresh: list[str | Path] = [python, "-B", "-m", "pytest", lab / "work/test_lab.py"]
    by_itself = Side([*fresh, f"--junitxml={lab / 'report.xml'}"], "100 passed")
    sides = grading(lab / "work", lab / "suite", 100), by_itself
    table.time(name, sides, 1.1, 21)


def batch_rows(table: Table, work: Path, program: Path) -> None:
    suite = workloads.piped_suite(work / "small", CASES_A_STUDENT)

    def batch(count: int) -> Side:
        students, out = workloads.class_of(work / f"class{count}", program, count), work / "out"
        command: list[str | Path] = [GRADER, "batch", students, "--suite", suite, "--out", out]
        proof = f"{count} with a score: mean 100.0%"
        return Side(command, proof, before=lambda: shutil.rmtree(out, ignore_errors=True))

    large, small = batch(1000), batch(100)
    table.time("A batch of 1,000 against one of 100", (large, small), 11, 3)
    name = "The same batches, peak memory"
    if table.wants(name):
        peaks = [run(side, watch=True).peak_mib for side in (large, small)]
        table.row(name, [f"{peak:.1f} MiB" for peak in peaks], peaks[0] / peaks[1], 1.5)
        table.misses += peaks[0] >= 100
    name = "An unchanged batch of 1,000 against its first run"
    if table.wants(name):
        first, again = run(large), run(Side(large.command, "Graded 0 students; 1000 needed no"))
        figures = [f"{cost.seconds:.3g} s" for cost in (again, first)]
        table.row(name, figures, again.seconds / first.seconds, 0.05)


def sheets_row(table: Table, work: Path, program: Path) -> None:
    name = "3,000 students with a roster, adjustments and a gradebook, against 300"
    if not table.wants(name):
        return
    suite = workloads.piped_suite(work / "one", 1)

    def graded_before(count: int) -> Side:
        folder = work / f"sheets{count}"
        options = workloads.sheets(folder, count)
        students = workloads.class_of(folder / "class", program, count)
        command = [GRADER, "batch", students, "--suite", suite, "--out", folder / "out", *options]
        run(Side(command, f"{count} with a score: mean 50.0%"))
        return Side(command, f"Graded 0 students; {count} needed no")

    table.time(name, (graded_before(3000), graded_before(300)), 11, 11)


def review_rows(table: Table, work: Path) -> None:
    name = "A save in `grader review`, in a class of 1,000 against one of 30"
    if not table.wants(name):
        return
    folders = [marking.marked_class(GRADER, work / f"marked{n}", n) for n in (1000, 30)]
    with marking.served(GRADER, folders[0]) as large, marking.served(GRADER, folders[1]) as small:
        for label, action, goal, rounds in [
            (name, marking.Marker.save, 2, 201),
            ("A student's page there", marking.Marker.open_a_student, None, 51),
            ("The class page there", marking.Marker.open_the_class, None, 11),
        ]:
            pairs = [
                (marking.seconds(action, large), marking.seconds(action, small))
                for _ in range(rounds)
            ]
            *times, ratio = medians(pairs)
            table.row(label, [f"{1000 * seconds:.3g} ms" for seconds in times], ratio, goal)


def class_rows(
    table: Table, work: Path, label: str, students: Path, rounds: int, goal: float
) -> None:
    out = work / "class-out"

    def batch(*options: str) -> Side:
        command: list[str | Path] = [GRADER, "batch", students, "--suite", "matchstick"]
        command += ["--out", out, *options]
        return Side(command, "with a score", before=lambda: shutil.rmtree(out, ignore_errors=True))

    name = f"{label} from sources, CPU time with explanations against without"
    if not table.wants(name):
        return
    sides = [batch(), batch("--explain", "off"), batch("--explain", "off", "--case", "project")]
    explained, plain, builds = zip(
        *([run(side, watch=True) for side in sides] for _ in range(rounds)), strict=True
    )
    with_, without = (statistics.median(cost.cpu for cost in costs) for costs in (explained, plain))
    table.row(name, [f"{with_:.3g} s", f"{without:.3g} s"], with_ / without, goal)
    pairs = zip(explained, plain, strict=True)
    *waits, ratio = medians([(one.proved_after, other.proved_after) for one, other in pairs])
    table.row("The same, the wait for the marks", [f"{s:.3g} s" for s in waits], ratio, 1.05)

    building = statistics.median(cost.children_cpu for cost in builds)
    running = statistics.median(cost.children_cpu for cost in plain) - building
    grading = statistics.median(cost.own_cpu for cost in plain)
    for part, seconds in [("builds", building), ("programs", running), ("the grader", grading)]:
        figures = [f"{seconds:.3g} s", f"{without:.3g} s"]
        table.row(f"Of the CPU time without, {part}", figures, seconds / without, None)


def card_game_row(table: Table, work: Path) -> None:
    game = workloads.largest_game(work / "largest.game")
    in_c = [workloads.compile_c("card_game", work), game]
    answer = subprocess.run(in_c, check=True, capture_output=True, text=True).stdout
    sides = Side([TARGET / "release/card_game", game], answer), Side(in_c, answer)
    table.time("`card_game` on the largest input, against C", sides, 1, 31)


def main() -> int:
    subprocess.run(["cargo", "build", "--quiet", "--release", "--locked"], cwd=ROOT, check=True)
    table = Table(sys.argv[1:])
    named = os.environ.get("GRADER_BENCH_CLASS")
    own_class = Path(named).resolve() if named else None
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        # check50 copies the current folder for each check.
        (work / "empty").mkdir()
        os.chdir(work / "empty")
        program = workloads.compile_c("double", work)
        piped_rows(table, work, program)
        session_rows(table, work, program)
        call_row(table, work)
        pytest_row(table, work)
        batch_rows(table, work, program)
        sheets_row(table, work, program)
        review_rows(table, work)
        class_rows(table, work, "The example class", ROOT / "examples/class", 7, 2)
        if own_class:
            class_rows(table, work, "Another class", own_class, 1, 1.5)
        card_game_row(table, work)
    return 1 if table.misses else 0


if __name__ == "__main__":
    sys.exit(main())
