"""Grades the student's checkout for Classroom 50. `grader export classroom50` wrote this folder."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
UTC = timezone.utc  # noqa: UP017 (the teacher chooses the platform's Python, and it may be old)
# GitHub refuses a release whose notes pass 125,000 characters, and then no score is collected.
LONGEST_NOTES = 120_000


class NotGraded(Exception):
    """The submission has no score, through no known fault of its own."""


class Grade(NamedTuple):
    score: int
    out_of: int
    tests: list[dict[str, Any]]
    page: str
    error: str | None = None


def test(name: str, passed: bool, score: int = 0, out_of: int = 0) -> dict[str, Any]:
    return {"test-name": name, "passed": passed, "score": score, "max-score": out_of}


def run_grader(settings: Any, folder: Path) -> tuple[Any, str]:
    """Returns the JSON report and the Markdown one."""
    unpack = ["tar", "--no-same-owner", "-xpJf", str(HERE / "grader.tar.xz"), "-C", str(folder)]
    subprocess.run(unpack, check=True)
    reports = ["--report", "json=report.json", "--report", "markdown=report.md"]
    # The platform copies the page to the step summary by itself.
    env = {name: value for name, value in os.environ.items() if name != "GITHUB_STEP_SUMMARY"}
    seconds = settings["seconds"]
    try:
        command = [*settings["command"], *reports, os.getcwd()]
        code = subprocess.run(command, cwd=folder, env=env, timeout=seconds).returncode
    except subprocess.TimeoutExpired:
        raise NotGraded(f"grading took more than {seconds} seconds") from None
    if not (folder / "report.json").exists():
        raise NotGraded(f"the grader ended with {code} and no report")
    report = json.loads((folder / "report.json").read_bytes())
    return report, (folder / "report.md").read_text(encoding="utf-8")


def not_graded(reason: str, page: str = "") -> Grade:
    """Nothing out of nothing, as the platform records its own errors."""
    # With no test at all, the platform would call it a success.
    tests = [test(f"Not graded: {reason}", passed=False)]
    advice = "This is not a zero. The job's log has more; please tell the course staff."
    return Grade(0, 0, tests, f"## Not graded: {reason}\n\n{advice}\n\n{page}", reason)


def grade(settings: Any, report: Any, page: str) -> Grade:
    if report["score"] is None:
        return not_graded("staff must look at this submission", page)
    if any(case["verdict"] == "grader-error" for case in report["cases"]):
        # The page's own heading has the points so far, which are no score.
        return not_graded("the grader could not judge every case", page.partition("\n")[2])

    def units(points: float) -> int:
        return int(round(points * settings["units_per_point"]))

    tests = []
    for case in report["cases"]:
        passed = case["verdict"] == "pass"
        # Any failed test fails the commit, which a skipped case or a missed bonus must not.
        if passed or case["score"] < case["max_score"] and case["verdict"] != "skipped":
            tests.append(test(case["id"], passed, units(case["score"]), units(case["max_score"])))
    earned, out_of = units(report["score"]), units(report["max_score"])
    score = min(earned, out_of)
    sums = sum(one["score"] for one in tests), sum(one["max-score"] for one in tests)
    if sums != (score, out_of) or any(one["score"] > one["max-score"] for one in tests):
        # The platform wants the tests to add up, and after scaling or a penalty they do not.
        tests = [test(one["test-name"], one["passed"]) for one in tests]
        tests.append(test("Score", score == out_of, score, out_of))

    notes = []
    if settings["units_per_point"] != 1:
        notes.append(f"Classroom 50 takes whole numbers, so it records {score}/{out_of}.")
    if earned > out_of:
        notes.append("Classroom 50 takes nothing above the maximum, so it lacks your bonus.")
    if settings["hidden_cases"]:
        notes.append("This score leaves out the hidden cases, which staff run themselves.")
    heading, _, rest = page.partition("\n")
    return Grade(score, out_of, tests, "\n\n".join([heading, *notes, rest.lstrip()]))


def within_limit(page: str) -> str:
    """Leaves out the last failures. In bytes, which are never fewer than GitHub's characters."""
    if len(page.encode()) <= LONGEST_NOTES:
        return page
    start = page.encode()[:LONGEST_NOTES].decode(errors="ignore")
    whole_lines = start.rpartition("\n")[0]
    kept = whole_lines.rpartition("\n### ✗ ")[0] or whole_lines
    return f"{kept}\n\n*The rest is left out, to fit a release's notes. The job's log has more.*\n"


def write(name: str, text: str) -> None:
    # The student may have committed a link of this name.
    if os.path.lexists(name):
        os.unlink(name)
    Path(name).write_text(text, encoding="utf-8")


def main() -> None:
    settings = json.loads((HERE / "settings.json").read_bytes())
    try:
        with tempfile.TemporaryDirectory() as folder:
            graded = grade(settings, *run_grader(settings, Path(folder)))
    except NotGraded as error:
        graded = not_graded(str(error))
    except (OSError, subprocess.CalledProcessError) as error:
        print(error)
        graded = not_graded("the grader could not start")

    env = os.environ
    result = {
        "schema": "classroom50/result/v1",
        "classroom": env["CLASSROOM"],
        "assignment": env["ASSIGNMENT"],
        "submission": env["SUBMISSION_TAG"],
        "commit": env["COMMIT_URL"],
        "release": env["RELEASE_URL"],
        "review": env.get("REVIEW_URL") or env["COMMIT_URL"],
        "datetime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "score": graded.score,
        "max-score": graded.out_of,
        "tests": graded.tests,
    }
    write("result.json", json.dumps(result, indent=2) + "\n")
    write("release-body.md", within_limit(graded.page))
    if graded.error and "GITHUB_OUTPUT" in env:
        with open(env["GITHUB_OUTPUT"], "a", encoding="utf-8") as outputs:
            outputs.write(f"status=error\nsummary=Not graded: {graded.error}\n")


main()
