"""The same work, written for the grader and for each peer, and the peers themselves."""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent / "programs"
EXCHANGES = 20

TRYCMD_MANIFEST = """\
[package]
name = "with-trycmd"
version = "0.0.0"
edition = "2024"

[dependencies]
trycmd = "1.2"

[workspace]
"""
TRYCMD_MAIN = """\
fn main() {
    let args: Vec<String> = std::env::args().collect();
    trycmd::TestCases::new().default_bin_path(&args[1]).case(&args[2]).run();
}
"""
CHECK50_CHECK = """
@check50.check()
def session_{index}():
    "doubles"
    program = check50.run({program!r})
    for number in range({exchanges}):
        program.stdin(str(number), prompt=True).stdout(f"{{2 * number}}\\n", regex=False)
    program.stdin(check50.EOF, prompt=True).exit(0)
"""


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def compile_c(name: str, work: Path) -> Path:
    subprocess.run(["cc", "-O2", "-o", work / name, PROGRAMS / f"{name}.c"], check=True)
    return work / name


def install_trycmd(cache: Path) -> Path:
    manifest = write(cache / "trycmd/Cargo.toml", TRYCMD_MANIFEST)
    write(cache / "trycmd/src/main.rs", TRYCMD_MAIN)
    target = cache / "trycmd/target"
    build = ["cargo", "build", "--quiet", "--release", "--target-dir", str(target)]
    subprocess.run([*build, "--manifest-path", manifest], check=True)
    return target / "release/with-trycmd"


def install_python_peers(cache: Path) -> Path:
    programs = cache / "venv/bin"
    if not all((programs / name).exists() for name in ["check50", "pytest"]):
        subprocess.run([sys.executable, "-m", "venv", cache / "venv"], check=True)
        peers = ["pexpect", "check50", "pytest"]
        subprocess.run([programs / "pip", "install", "--quiet", *peers], check=True)
    return programs


def answer(number: int) -> str:
    return json.dumps(f"Number: {2 * number}\nNumber: ")


def suite(folder: Path, cases: list[str]) -> Path:
    write(folder / "suite.toml", 'format = 1\nname = "double"\n')
    named = (f'[[case]]\nname = "{index}"\n{case}\n' for index, case in enumerate(cases))
    write(folder / "cases.toml", "".join(named))
    return folder


def piped_suite(folder: Path, count: int) -> Path:
    return suite(folder, [f'stdin = "{n}\\n"\nstdout = {answer(n)}' for n in range(count)])


def trycmd_cases(folder: Path, count: int) -> str:
    for n in range(count):
        write(folder / f"{n}.toml", f'stdin = "{n}\\n"\nstdout = {answer(n)}\n')
    return f"{folder}/*.toml"


def session_suite(folder: Path, count: int, wrong_at: int | None = None) -> Path:
    prompts = ["Value: " if n == wrong_at else "Number: " for n in range(EXCHANGES + 1)]
    outputs = ["", *(f"{2 * n}\\n" for n in range(EXCHANGES))]
    replies = [*(f'send = "{n}"' for n in range(EXCHANGES)), "eof = true"]
    steps = "".join(
        f'{{ expect = "{output}{prompt}", {reply} }},\n'
        for output, prompt, reply in zip(outputs, prompts, replies, strict=True)
    )
    return suite(folder, [f'session = [\n{steps}{{ expect = "" }}]'] * count)


def check50_checks(folder: Path, program: Path, count: int) -> Path:
    checks = (
        CHECK50_CHECK.format(index=index, program=str(program), exchanges=EXCHANGES)
        for index in range(count)
    )
    write(folder / "__init__.py", "import check50\n" + "".join(checks))
    write(folder / ".cs50.yml", "check50: true\n")
    return folder


def class_of(folder: Path, program: Path, count: int) -> Path:
    folder.mkdir()
    for index in range(count):
        shutil.copy(program, folder / f"student{index:04}")
    return folder


def sheets(folder: Path, count: int) -> list[str | Path]:
    """The options for a roster, an adjustment each and a Canvas gradebook, for `class_of`."""
    ids = [f"student{index:04}" for index in range(count)]
    roster = "".join(f"{login},Made Up {login}\n" for login in ids)
    adjustments = "".join(f"{login},-0.5,Late\n" for login in ids)
    rows = "".join(f'"{login}, Made Up",{n},{login},A,\n' for n, login in enumerate(ids, 1000))
    heading = "Student,ID,SIS Login ID,Section,double (1)\n    Points Possible,,,,10\n"
    return [
        *("--roster", write(folder / "roster.csv", "id,name\n" + roster)),
        *("--adjust", write(folder / "adjust.csv", "student,points,reason\n" + adjustments)),
        *("--gradebook", write(folder / "canvas.csv", heading + rows)),
    ]


def largest_game(path: Path) -> Path:
    draw = random.Random(1).randint
    table = [draw(-5, 5) for _ in range(100_000)]
    hands = [draw(-(2**31), 2**31 - 1) for _ in range(200_000)]
    return write(path, "100000 100000\n" + "".join(f"{card}\n" for card in table + hands))


def call_suite(folder: Path, python: Path, count: int) -> Path:
    """Writes `suite`, and in `work` ten functions with a menu below them."""
    functions = (f"def add_{n}(xs):\n    return [x + {n} for x in xs]\n" for n in range(10))
    menu = "while input('Choice: ') != 'q':\n    print(add_1([1]))\n"
    write(folder / "work/lab.py", "".join(functions) + menu)
    cases = [f'call = "add_1([{n}])"\nreturns = "[{n + 1}]"' for n in range(count)]
    suite(folder / "suite", cases)
    with (folder / "suite/suite.toml").open("a") as settings:
        settings.write(f'binary = "lab.py"\ninterpreter = [{json.dumps(str(python))}]\n')
    return folder


def pytest_suite(folder: Path, python: Path, count: int) -> Path:
    """Writes `suite`, and in `work` a module with its tests, for pytest by itself too."""
    tests = (f"def test_{n}():\n    assert lab.double({n}) == {2 * n}\n" for n in range(count))
    source = "import lab\n" + "".join(tests)
    write(folder / "work/lab.py", "def double(n):\n    return 2 * n\n")
    write(folder / "work/test_lab.py", source)
    pytest = f"{python} -m pytest --junitxml=report.xml test_lab.py"
    lines = [
        f'files."test_lab.py" = {json.dumps(source)}',
        f'run = "{pytest}"',
        'results.junit = "report.xml"',
        f'results.alone = "{pytest}::{{test}}"',
        f"results.tests = {json.dumps([f'test_{n}' for n in range(count)])}",
        f"points = {count}",
    ]
    suite(folder / "suite", ["\n".join(lines)])
    return folder
