"""Runs a case's `call` among the names of a student's file, and writes down what came of it.

It is never told what is expected. It starts for every call, so it imports only what Python has
built in or has loaded already.
"""

from __future__ import annotations

import _ast as ast
import builtins
import gc
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType
    from typing import Any, NoReturn

SCRIPT, MODULE, REPORT, MANNER, CALL = sys.argv[1:]
FOLDER = os.path.dirname(SCRIPT)
IS_LEAN = MANNER == "lean"
NAMED = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
DEFINITIONS = (*NAMED, ast.Import, ast.ImportFrom)
FUTURE_ANNOTATIONS = 0x1000000
SIMPLE = {int, float, str, bytes, bool, type(None)}
DEEPEST = 100
CELL = b"# %% Cell "
# No student would choose this one, so a limit of their own can be told from it.
RAISED_RECURSION_LIMIT = 9_973
ESCAPES = {code: f"\\u{code:04x}" for code in [*range(32), 34, 92]}


class AskedForInput(BaseException):
    pass


def json(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f'"{key}":{json(item)}' for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(json, value)) + "]"
    if isinstance(value, str):
        return '"' + value.encode(errors="replace").decode().translate(ESCAPES) + '"'
    return "null" if value is None else str(value).lower()


def literal(value: Any, around: tuple[int, ...] = ()) -> str:
    """A subclass counts as its base, as it does for `==`. Any other object is only named."""
    kind = type(value)
    if kind in SIMPLE:
        return repr(value)
    for base in (int, float, str, bytes):
        if isinstance(value, base):
            return base.__repr__(value)
    if kind.__module__ == "numpy" and getattr(value, "ndim", None) == 0:
        return repr(value.item())
    if id(value) in around or len(around) == DEEPEST:
        return "<endless nesting>"
    around += (id(value),)
    if isinstance(value, dict):
        pairs = (f"{literal(key, around)}: {literal(item, around)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if not isinstance(value, (list, tuple, set, frozenset)):
        return f"<{kind.__name__}>"
    is_flat = SIMPLE.issuperset(map(type, value))
    items = list(map(repr, value)) if is_flat else [literal(item, around) for item in value]
    if isinstance(value, list):
        return "[" + ", ".join(items) + "]"
    if isinstance(value, tuple):
        return "(" + ", ".join(items) + (",)" if len(items) == 1 else ")")
    return "{" + ", ".join(sorted(items)) + "}" if items else "set()"


def nodes(node: Any, enters_definitions: bool) -> Iterator[Any]:
    yield node
    if enters_definitions or not isinstance(node, NAMED):
        for field in (getattr(node, name, None) for name in node._fields):
            for child in field if isinstance(field, list) else [field]:
                if isinstance(child, ast.AST):
                    yield from nodes(child, enters_definitions)


def names_set(statement: ast.stmt) -> set[str]:
    names = set()
    for node in nodes(statement, enters_definitions=False):
        if isinstance(node, NAMED):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add((node.asname or node.name).split(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return names


def names_in(code: CodeType) -> set[str]:
    inner = (names_in(it) for it in code.co_consts if isinstance(it, type(code)))
    return set(code.co_names).union(*inner)


def globals_used(statement: ast.stmt) -> set[str]:
    """The code's names leave out the locals, and the tree's leave out the attributes."""
    written = nodes(statement, enters_definitions=True)
    return names_in(compiled(statement, SCRIPT)) & {
        it.id for it in written if isinstance(it, ast.Name)
    }


def compiled(statement: ast.stmt, path: str, flags: int = 0) -> CodeType:
    code: CodeType = compile(ast.Module([statement], []), path, "exec", flags, dont_inherit=True)
    return code


def sound_cell(cell: bytes) -> bytes:
    """As in a notebook, a cell that does not parse spoils no other. It fails in its turn."""
    # What looks like a line for Jupyter may be Python, as `%base` after a line that goes on. So
    # only those that Python refuses are changed.
    versions = [line.split(b"  # Line as written: ") for line in cell.split(b"\n")]
    changed, lines = [it[0] for it in versions], [it[-1] for it in versions]
    while True:
        try:
            compile(b"\n".join(lines), "", "exec", dont_inherit=True)
            return b"\n".join(lines)
        except SyntaxError as error:
            at = min(error.lineno or 1, len(lines) - 1) - 1
            if lines[at] != changed[at]:
                lines[at] = changed[at]
            elif lines != changed:
                lines = changed
            else:
                failure = f"raise SyntaxError({error.msg!r})".encode()
                return b"\n" * at + failure + b"\n" * (len(lines) - 1 - at)


def parsed(path: str) -> tuple[ast.Module, int]:
    """With the flags for its statements. Some syntax errors show only when it is compiled."""
    with open(path, "rb") as file:
        source = file.read()
    if source.startswith(CELL):
        source = b"".join(sound_cell(CELL + cell) for cell in source.split(CELL)[1:])
    tree: Any = compile(source, path, "exec", ast.PyCF_ONLY_AST)
    return tree, compile(tree, path, "exec", dont_inherit=True).co_flags & FUTURE_ANNOTATIONS


def message_of(error: BaseException) -> str:
    try:
        return str(error)[:1000]
    except Exception:
        return ""


def flush() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        if stream and not getattr(stream, "closed", True):
            stream.flush()


def mute() -> None:
    """Reading fails from here on, and what is printed is lost."""
    flush()
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for number in range(3):
        os.dup2(nowhere, number)
    os.close(nowhere)


class Caller:
    def __init__(self) -> None:
        self.report: dict[str, object] = {"is_lean": IS_LEAN}
        self.libraries: list[str] = []
        self.opened: set[str] = set()
        self.given_up: list[tuple[ast.stmt, BaseException]] = []
        self.is_at_top_level = True
        self.has_asked = False
        self.streams = (sys.stdin, sys.stdout, sys.stderr)
        self.descriptors = [os.dup(number) for number in range(3)]
        self.real_input, self.real_sleep = builtins.input, time.sleep
        # A tree, unlike a text, is compiled within this limit.
        self.recursion_limit = sys.getrecursionlimit()
        sys.setrecursionlimit(RAISED_RECURSION_LIMIT)
        mute()
        self.steps = self.parse_call()
        self.tree, self.flags = self.parse_script()
        self.unrun = iter(self.needed() if IS_LEAN else self.tree.body)
        if IS_LEAN:
            self.forgive_own_modules()
        self.names = self.make_module()

    def unmute(self) -> None:
        flush()
        for number, saved in enumerate(self.descriptors):
            os.dup2(saved, number)
        sys.stdin, sys.stdout, sys.stderr = self.streams

    def write(self, **more: object) -> None:
        self.report.update(more, libraries=self.libraries)
        file = os.open(REPORT, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)
        with open(file, "wb") as report:
            report.write(json(self.report).encode())

    def parse_call(self) -> list[tuple[str, CodeType]]:
        """Each statement, with its text."""
        try:
            *first, last = compile(CALL, "<call>", "exec", ast.PyCF_ONLY_AST).body  # type: ignore[attr-defined]
            if not isinstance(last, ast.Expr):
                raise SyntaxError("its last statement is not an expression")
            codes = [compiled(statement, "<call>") for statement in first]
            codes.append(compile(ast.Expression(last.value), "<call>", "eval"))
        except (SyntaxError, ValueError) as error:
            self.write(outcome={"invalid": message_of(error)})
            os._exit(0)
        lines = CALL.encode().splitlines(keepends=True)

        def offset(line: Any, column: Any) -> int:
            return int(sum(map(len, lines[: line - 1])) + column)

        texts = [
            CALL.encode()[
                offset(it.lineno, it.col_offset) : offset(it.end_lineno, it.end_col_offset)
            ]
            for it in [*first, last]
        ]
        self.statements = [*first, last]
        self.report["last"] = texts[-1].decode()
        return [(texts[index].decode(), code) for index, code in enumerate(codes)]

    def parse_script(self) -> tuple[ast.Module, int]:
        try:
            return parsed(SCRIPT)
        except (SyntaxError, ValueError) as error:
            self.unmute()
            sys.excepthook(type(error), error.with_traceback(None), None)
            flush()
            os._exit(1)

    def needed(self) -> list[ast.stmt]:
        """The definitions, and whatever else sets a name that they or the call use."""
        body = self.tree.body
        chosen = {it for it in body if isinstance(it, DEFINITIONS)}
        defined = set(vars(builtins)).union(*map(names_set, chosen))
        others = {it: names_set(it) - defined for it in body if it not in chosen}
        wanted: set[str] = set()
        for step in reversed(self.statements):
            read = (it for it in nodes(step, enters_definitions=True) if isinstance(it, ast.Name))
            wanted -= names_set(step)
            wanted |= {it.id for it in read if isinstance(it.ctx, ast.Load)}
        unread = [wanted]
        unread += map(globals_used, chosen)
        while unread:
            used = unread.pop()
            for statement in [it for it, names in others.items() if names & used]:
                del others[statement]
                unread.append(globals_used(statement))
        return [it for it in body if it not in others]

    def make_module(self) -> dict[str, Any]:
        # A function, or a name that one uses, may have been put under `if __name__ == "__main__"`.
        module = type(sys)("__main__" if IS_LEAN else MODULE)
        module.__file__ = SCRIPT
        sys.modules[MODULE] = sys.modules[module.__name__] = module
        sys.argv[:] = [SCRIPT]
        sys.path[:] = [FOLDER, *(it for it in sys.path if it != os.path.dirname(__file__))]
        top = FOLDER
        package: list[str] = []
        while os.path.exists(top + "/__init__.py"):
            top, name = os.path.split(top)
            package.insert(0, name)
        if package:
            module.__package__ = ".".join(package)
            sys.path.append(top)
        # The usual `exit` closes stdin.
        vars(builtins).update(input=self.input, exit=sys.exit, quit=sys.exit)
        vars(time).update(sleep=self.sleep)
        return vars(module)

    def forgive_own_modules(self) -> None:
        """The functions may be imported from another file, which has the menu."""
        from importlib.machinery import SourceFileLoader

        usual = SourceFileLoader.exec_module

        def exec_module(loader: Any, module: Any) -> None:
            if not (self.is_at_top_level and loader.path.startswith(FOLDER + "/")):
                return usual(loader, module)
            tree, flags = parsed(loader.path)
            for statement in tree.body:
                self.attempt(compiled(statement, loader.path, flags), vars(module))

        SourceFileLoader.exec_module = exec_module  # type: ignore[assignment]

    def attempt(self, code: CodeType, names: dict[str, Any]) -> BaseException | None:
        self.has_asked = False
        try:
            exec(code, names)
        except BaseException as error:
            self.note_library(error)
            return error
        return None

    def input(self, prompt: object = "", /) -> str:
        if not self.is_at_top_level:
            return self.real_input(prompt)
        if not self.has_asked:
            self.has_asked = True
            raise AskedForInput
        # A bare `except` has caught that, and would for ever. So the rest runs from here.
        self.given_up.append((self.statement, AskedForInput()))
        self.run()

    def sleep(self, seconds: float, /) -> None:
        self.real_sleep(0 if self.is_at_top_level else seconds)

    def note_library(self, error: BaseException) -> None:
        if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
            self.libraries.append(error.name)

    def note_opening(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self.opened.add(os.path.basename(str(arguments[0]))[:255])

    def run(self) -> NoReturn:
        for statement in self.unrun:
            self.statement: ast.stmt = statement
            error = self.attempt(compiled(statement, SCRIPT, self.flags), self.names)
            if error is not None:
                self.given_up.append((statement, error))
        self.write(
            only_defines=not self.given_up
            and all(isinstance(it, DEFINITIONS) for it in self.tree.body),
            is_slow=time.process_time() > 0.2,
            can_be_imported=not (IS_LEAN or self.given_up),
        )
        self.unmute()
        self.is_at_top_level = False
        if sys.getrecursionlimit() == RAISED_RECURSION_LIMIT:
            sys.setrecursionlimit(self.recursion_limit)
        sys.addaudithook(self.note_opening)
        outcome = self.call()
        mute()
        self.write(outcome=outcome, opened=sorted(self.opened)[:100])
        # This closes files that were left open. An ordinary exit would go back into a menu.
        self.given_up.clear()
        self.names.clear()
        gc.collect()
        os._exit(0)

    def call(self) -> dict[str, object]:
        for index, (text, code) in enumerate(self.steps, 1):
            try:
                value = eval(code, self.names)
            except BaseException as error:
                self.note_library(error)
                is_last = index == len(self.steps)
                return {"raised": {"statement": text, "is_last": is_last, **self.describe(error)}}
        getattr(sys, "set_int_max_str_digits", int)(0)
        return {"returned": literal(value)}

    def describe(self, error: BaseException) -> dict[str, object]:
        frames, trace = [], error.__traceback__
        while trace:
            code = trace.tb_frame.f_code
            if code.co_filename.startswith(FOLDER + "/"):
                frames.append(
                    {"path": code.co_filename, "line": trace.tb_lineno, "function": code.co_name}
                )
            trace = trace.tb_next
        return {
            "kinds": [kind.__name__ for kind in type(error).__mro__],
            "message": message_of(error),
            "frames": frames[-20:],
            "lack": self.lack(error),
        }

    def lack(self, error: BaseException) -> dict[str, object] | None:
        """For a name that does not exist."""
        quoted = message_of(error).split("'")
        owner = getattr(error, "obj", None)
        owner = owner if isinstance(owner, type) else type(owner)
        is_own = isinstance(error, AttributeError) and owner.__module__ == self.names["__name__"]
        if type(error) is NameError and len(quoted) > 2:
            name, known = quoted[1], [key for key, it in self.names.items() if callable(it)]
        elif is_own and len(quoted) > 4:
            name, known = quoted[3], dir(getattr(error, "obj", None))
        else:
            return None
        everything = nodes(self.tree, enters_definitions=True)
        lines = (it.lineno for it in everything if isinstance(it, NAMED) and it.name == name)
        lack: dict[str, object] = {
            "name": name,
            "class": owner.__name__ if is_own else None,
            "known": [it for it in known if not it.startswith("__")][:1000],
            "defined_at": next(lines, None),
        }
        for statement, why in self.given_up:
            may_set_any = isinstance(statement, ast.Raise) and isinstance(why, SyntaxError)
            if not is_own and (may_set_any or names_set(statement) & {name, "*"}):
                kind = None if isinstance(why, AskedForInput) else type(why).__name__
                lack["given_up"] = {
                    "line": statement.lineno,
                    "kind": kind,
                    "message": message_of(why),
                }
        return lack


try:
    caller = Caller()
except Exception as fault:
    with open(REPORT, "w") as last_words:
        last_words.write(json({"outcome": {"invalid": f"this Python fails with {fault!r}"}}))
    os._exit(0)
caller.run()
