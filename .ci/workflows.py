"""Runs the shell steps of the action and the example workflows, on the example class.

Takes the action's folder, and an empty folder to work in, where the action installs the grader.
"""

import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parent.parent


class Runner:
    """As much of a GitHub runner as these steps rely on."""

    def __init__(self, action: Path, temp: Path) -> None:
        self.action = action
        self.temp = temp
        files = {f"GITHUB_{name}": temp / name for name in ["PATH", "OUTPUT", "STEP_SUMMARY"]}
        places = {"RUNNER_TEMP": temp, "GITHUB_ACTION_PATH": action, **files}
        self.env = {**os.environ, **{name: str(path) for name, path in places.items()}}
        self.env["GITHUB_ACTIONS"] = "true"
        self.has_saved_grader = False

    def run_steps(self, steps: Any, folder: Path, env: dict[str, str]) -> None:
        for step in steps:
            if step.get("uses", "").startswith("OWNER/grader/.github/actions/setup@"):
                self.run_steps(load(self.action / "action.yml")["runs"]["steps"], folder, {})
                added = (self.temp / "PATH").read_text().splitlines()[-1]
                self.env["PATH"] = f"{added}:{os.environ['PATH']}"
                expect(self.has_saved_grader, "a failing grade would leave the grader uncached")
            elif step.get("uses", "").startswith("actions/cache/save@"):
                folder_to_save = step["with"]["path"].replace("${{ runner.temp }}", str(self.temp))
                self.has_saved_grader = Path(folder_to_save, "bin/grader").exists()
            elif step.get("uses", "").startswith("actions/upload-artifact@"):
                self.upload(step["with"]["path"], folder, env)
            elif step.get("uses", "").startswith("actions/download-artifact@"):
                shutil.copytree(self.temp / "artifacts", folder, dirs_exist_ok=True)
            elif "run" in step:
                own = {name: env[value] for name, value in step.get("env", {}).items()}
                plain = {name: value for name, value in env.items() if name.isidentifier()}
                command = ["bash", "-eo", "pipefail", "-c", step["run"]]
                # Captured, so that a real runner does not take these annotations for its own.
                done = subprocess.run(
                    command, cwd=folder, env=self.env | plain | own, capture_output=True, text=True
                )
                expect(done.returncode == 0, f"{step['run']}\n{done.stdout}{done.stderr}")

    def upload(self, path: str, folder: Path, env: dict[str, str]) -> None:
        """Takes only one file, since the real step drops or refuses some names in a folder."""
        for expression, value in (env | {"${{ runner.temp }}": str(self.temp)}).items():
            if expression.startswith("$"):
                path = path.replace(expression, value)
        expect((folder / path).is_file(), f"the artifact {path} is not one file")
        (self.temp / "artifacts").mkdir(exist_ok=True)
        shutil.copy(folder / path, self.temp / "artifacts")

    def run_workflow(self, name: str, checkout: Path) -> None:
        """A job that checks nothing out starts in an empty folder, named after it."""
        workflow = load(ROOT / ".github/examples" / name)
        for title, job in workflow["jobs"].items():
            has_files = any("actions/checkout@" in step.get("uses", "") for step in job["steps"])
            folder = checkout if has_files else self.temp / title
            folder.mkdir(exist_ok=True)
            shards = job.get("strategy", {}).get("matrix", {}).get("shard", [1])
            for shard in shards:
                expressions = {
                    "${{ matrix.shard }}": str(shard),
                    "${{ strategy.job-total }}": str(len(shards)),
                }
                self.run_steps(job["steps"], folder, workflow["env"] | expressions)


def load(path: Path) -> Any:
    return yaml.safe_load(path.read_text())


def expect(holds: bool, complaint: str) -> None:
    if not holds:
        raise SystemExit(f"A workflow failed: {complaint}")


def main() -> None:
    action, temp = map(Path, sys.argv[1:])
    runner = Runner(action, temp)
    shutil.copytree(ROOT / "examples/class/ada", temp / "student")
    runner.run_workflow("student.yml", temp / "student")
    expect("(100%)" in (temp / "feedback.html").read_text(), "no full marks on the page")
    expect("(100%)" in (temp / "STEP_SUMMARY").read_text(), "no full marks in the summary")

    shutil.copytree(ROOT / "examples/class", temp / "staff/submissions")
    odd_names = [".gitignore", "main.c:Zone.Identifier"]
    for name in odd_names:
        (temp / "staff/submissions/ada" / name).write_text("text\n")
    runner.run_workflow("class.yml", temp / "staff")
    rows = csv.DictReader((temp / "merge/graded/grades.csv").read_text().splitlines())
    names = [row["student"] for row in rows]
    expect(names == ["ada", "bruno", "chen", "dara", "eli"], f"the gradebook has {names}")
    expect(any((temp / "merge/graded").rglob(odd_names[0])), "a hidden file was lost on the way")
    print("Both workflows ran.")


main()
