"""A class under `grader review`, timed as a marker's browser would find it."""

import http.client
import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from workloads import piped_suite, write

RUBRIC = """[[case]]
name = "style"
manual = true
points = 10
rubric.long = { points = -2, text = "A function does more than one thing." }
rubric.names = { points = -1, text = "A name does not say what it holds." }
"""
PROGRAM = '#!/bin/sh\nread -r number\nprintf "Number: %s\\nNumber: " $((2 * number))\n'
COMMENTS_A_STUDENT = 4
HELPER = "def twice_{0}(number):\n    # Doubles it.\n    return 2 * number + {0} - {0}\n\n\n"


def marked_class(grader: Path, folder: Path, count: int) -> Path:
    """Everyone has 300 lines of source, a rubric item and some comments already."""
    suite = piped_suite(folder / "suite", 20)
    write(suite / "review.toml", RUBRIC)
    with (suite / "suite.toml").open("a") as settings:
        settings.write('binary = "double.sh"\ninterpreter = ["sh"]\n')
    rows = ["student,item,file,line,text,marker\n"]
    for index in range(count):
        own = folder / f"class/student{index:04}"
        write(own / "notes.py", "".join(HELPER.format(index + n) for n in range(60)))
        write(own / "double.sh", PROGRAM)
        for line in range(1, COMMENTS_A_STUDENT + 1):
            text = f"Line {line} of student {index} could say more plainly what it is for."
            rows.append(f"{own.name},long,notes.py,{line},{text},Ann\n")
    out = folder / "out"
    batch: list[str | Path] = [grader, "batch", "--out", out]
    subprocess.run([*batch, folder / "class", "--suite", suite], check=True, capture_output=True)
    write(out / "staff/comments.csv", "".join(rows))
    subprocess.run(batch, check=True, capture_output=True)
    return out


class Marker:
    STUDENT = "student0015"
    PAGE = f"students/{STUDENT}/staff.html"

    def __init__(self, address: str) -> None:
        self.address = urlsplit(address)
        self.connection = http.client.HTTPConnection(self.address.netloc)
        self.has_item = False
        self.work = self.ask(self.PAGE).split("work&quot;:&quot;")[1].split("&")[0]

    def ask(self, path: str, body: str | None = None) -> str:
        origin = {"Origin": f"http://{self.address.netloc}"}
        self.connection.request("POST" if body else "GET", self.address.path + path, body, origin)
        reply = self.connection.getresponse()
        text = reply.read().decode()
        if reply.status != 200:
            raise RuntimeError(f"{path}: {reply.status} {text}")
        return text

    def save(self) -> None:
        """Gives an item or takes it back, and fetches the page with the new score."""
        cells = {"case": "review/style", "item": "names"}
        change = {"sheet": "comments", ("from" if self.has_item else "to"): cells}
        saving = {"student": self.STUDENT, "work": self.work, "marker": "Ben", "changes": [change]}
        self.ask("save", json.dumps(saving))
        self.has_item = not self.has_item
        score = ">27/30<" if self.has_item else ">28/30<"
        if score not in self.ask(f"news?student={self.STUDENT}"):
            raise RuntimeError(f"the page lacks the score {score}")

    def open_a_student(self) -> None:
        self.ask(self.PAGE)

    def open_the_class(self) -> None:
        self.ask("index.html")


@contextmanager
def served(grader: Path, out: Path) -> Iterator[Marker]:
    command: list[str | Path] = [grader, "review", out, "--no-open", "--port", "0"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    try:
        assert server.stdout
        yield Marker(server.stdout.readline().strip())
    finally:
        server.terminate()
        server.wait()


def seconds(action: Callable[[Marker], None], marker: Marker) -> float:
    started = time.perf_counter()
    action(marker)
    return time.perf_counter() - started
