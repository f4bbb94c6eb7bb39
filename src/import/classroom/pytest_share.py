"""A referee that scores pytest's JUnit report as GitHub Classroom's Python grader does.

Every test that pytest finds has an equal share, which it earns unless it fails.
"""

import importlib.util
import json
import os
import sys
from xml.etree import ElementTree


def read_report() -> bytes:
    """The program could have left a link or a pipe in its place."""
    path = os.path.join(os.environ["GRADER_WORK_DIR"], ".report.xml")
    if os.path.islink(path) or not os.path.isfile(path):
        return b""
    with open(path, "rb") as report:
        return report.read(64 << 20)


def outcomes(report: bytes) -> dict[str, bool]:
    """Whether each test passed. As in Classroom, namesakes in several files count once."""
    passed: dict[str, bool] = {}
    try:
        tests = list(ElementTree.fromstring(report).iter("testcase"))
    except ElementTree.ParseError:
        return passed
    for test in tests:
        if test.find("skipped") is not None and not test.get("classname"):
            continue  # A whole file was skipped, so pytest found no test in it.
        depth = test.get("file", "").count("/") + 1
        name = ".".join([*test.get("classname", "").split(".")[depth:], test.get("name", "")])
        has_failed = test.find("failure") is not None or test.find("error") is not None
        passed[name] = passed.get(name, True) and not has_failed
    return passed


def ruling(passed: dict[str, bool]) -> "dict[str, object]":
    failed = [name for name, has_passed in passed.items() if not has_passed]
    if not passed and importlib.util.find_spec("pytest") is None:
        # No fault of the student's. With -I, this Python sees only the packages that theirs does.
        sys.exit("python3 has no pytest; install it for all users, or in a virtual environment")
    if not passed:
        return {"verdict": "goal-missed", "message": "pytest ran no test."}
    if not failed:
        return {"verdict": "pass"}
    return {
        "verdict": "goal-missed",
        "credit": 1 - len(failed) / len(passed),
        "message": f"{len(failed)} of {len(passed)} tests failed: {', '.join(failed)}.",
    }


sys.stdin.readline()  # It comes once the program has ended.
print(json.dumps(ruling(outcomes(read_report()))), flush=True)
