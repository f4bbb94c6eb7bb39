"""Says what each Python file of a project does when it is run, and which others it loads.

It reads its question from stdin, writes JSON to stdout, and runs none of the files.
"""

from __future__ import annotations

import ast
import json
import os
import sys
import warnings
from typing import NamedTuple

EFFECTS = ["nothing", "defines", "computes", "fails", "acts"]
TEST_RUNNERS = {"unittest", "pytest"}
INSTALLERS = {"setuptools", "distutils"}
INPUTS = {"input", "stdin", "argv", "open", "fileinput"}
STANDARD_MODULES: frozenset[str] = getattr(sys, "stdlib_module_names", frozenset())
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Import(NamedTuple):
    # How many dots it starts with.
    level: int
    parts: list[str]
    # Whether its first part must be a package.
    is_dotted: bool


def effect_of(statement: ast.AST) -> str:
    if isinstance(statement, (*DEFINITIONS, ast.Import, ast.ImportFrom)):
        return "defines"
    if isinstance(statement, (ast.Assign, ast.AnnAssign, ast.AugAssign)):
        calls = any(isinstance(node, ast.Call) for node in ast.walk(statement))
        return "computes" if calls else "defines"
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return "nothing" if is_text or isinstance(statement, ast.Pass) else "acts"


class Source:
    def __init__(self, path: str) -> None:
        self.path = os.path.abspath(path)
        self.folder = os.path.dirname(self.path)
        self.imports: list[Import] = []
        self.functions: list[str] = []
        self.reads_input = False
        # What its own imports find, and the outermost folder that they must start from.
        self.loads: set[str] = set()
        self.root = self.folder
        self.is_a_module = False
        try:
            with open(path, "rb") as file:
                tree = ast.parse(file.read())
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            self.effect = "fails"
            return
        self.effect = max(map(effect_of, tree.body), key=EFFECTS.index, default="nothing")
        self.functions = [node.name for node in tree.body if isinstance(node, DEFINITIONS)]
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                self.imports += [Import(0, it.name.split("."), "." in it.name) for it in node.names]
            elif isinstance(node, ast.ImportFrom):
                module = node.module.split(".") if node.module else []
                self.imports += [
                    Import(node.level, [*module, it.name], len(module) > 1) for it in node.names
                ]
            self.reads_input |= getattr(node, "id", getattr(node, "attr", None)) in INPUTS

    def serves_a_tool(self) -> bool:
        modules = {parts[0] for level, parts, _ in self.imports if not level}
        has_tests = any(name.startswith("test_") for name in self.functions)
        # A program may hold its own tests.
        if modules & TEST_RUNNERS:
            return bool(self.loads) or not self.reads_input
        return bool(modules & INSTALLERS) or (has_tests and not self.reads_input)

    def resolve(self, top: str, paths: set[str]) -> None:
        """An import finds the nearest of its name, but never one above in place of Python's own."""
        for level, parts, is_dotted in self.imports:
            root = above(self.folder, max(level - 1, 0))
            # A file with its package's name hides that package from a script beside it.
            namesake = os.path.join(self.folder, parts[0] + ".py")
            is_hidden = not level and namesake in paths and (is_dotted or namesake == self.path)
            found = set() if is_hidden else files_of(root, parts) & paths
            while not (level or found or root == top or parts[0] in STANDARD_MODULES):
                root = os.path.dirname(root)
                found = files_of(root, parts) & paths
            if found or level:
                self.loads |= found - {self.path}
                self.root = min(self.root, os.path.dirname(root) if level else root, key=len)
                self.is_a_module |= level > 0 or is_hidden


def above(folder: str, levels: int) -> str:
    return os.path.normpath(os.path.join(folder, *[".."] * levels))


def files_of(root: str, parts: list[str]) -> set[str]:
    stems = [os.path.join(root, *parts[: count + 1]) for count in range(len(parts))]
    return {stem + ending for stem in stems for ending in [".py", "/__init__.py"]}


def loaded(start: Source, sources: dict[str, Source]) -> set[str]:
    found, unread = {start.path}, [start]
    while unread:
        new = unread.pop().loads - found
        found |= new
        unread += [sources[path] for path in new]
    return found


def answer(source: Source, sources: dict[str, Source], places: dict[str, int]) -> dict[str, object]:
    # All that a file loads matters only where a program could start in it.
    is_inert = source.effect in ["nothing", "defines"]
    files = {source.path, *source.loads} if is_inert else loaded(source, sources)
    roots = [sources[path].root for path in files]
    root = min((root for root in roots if (source.folder + "/").startswith(root + "/")), key=len)
    depth = source.folder.count("/") - root.count("/")
    if source.is_a_module:
        files |= {above(source.folder, levels) + "/__init__.py" for levels in range(depth)}
    return {
        "effect": source.effect,
        "imports": [places[path] for path in files - {source.path} if path in places],
        "functions": source.functions,
        "serves_a_tool": source.serves_a_tool(),
        "depth": depth,
        "is_a_module": source.is_a_module,
    }


def main() -> None:
    warnings.simplefilter("ignore")
    question = json.loads(sys.stdin.buffer.read())
    sources = {source.path: source for source in map(Source, question["paths"])}
    places = {path: place for place, path in enumerate(sources)}
    top, paths = above(os.getcwd(), question["levels_above"]), set(sources)
    for source in sources.values():
        source.resolve(top, paths)
    json.dump([answer(source, sources, places) for source in sources.values()], sys.stdout)


main()
