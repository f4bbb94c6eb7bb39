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
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Import(NamedTuple):
    # How many dots it starts with.
    level: int
    parts: list[str]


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
        self.imports: list[Import] = []
        self.functions: list[str] = []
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
                self.imports += [Import(0, alias.name.split(".")) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                module = node.module.split(".") if node.module else []
                self.imports += [Import(node.level, [*module, alias.name]) for alias in node.names]

    def imports_any(self, modules: set[str]) -> bool:
        return any(level == 0 and parts[0] in modules for level, parts in self.imports)


def above(folder: str, levels: int) -> str:
    return os.path.normpath(os.path.join(folder, *[".."] * levels))


def loaded(start: Source, depth: int, sources: dict[str, Source]) -> set[str]:
    """The files that `start` loads, when its imports begin `depth` folders above its own."""
    home = os.path.dirname(start.path)
    found, unread = {start.path}, [start]
    while unread:
        source = unread.pop()
        for level, parts in source.imports:
            own = above(os.path.dirname(source.path), level - 1)
            for root in [own] if level else {above(home, depth), home}:
                for count in range(1, len(parts) + 1):
                    stem = os.path.join(root, *parts[:count])
                    new = {stem + ".py", os.path.join(stem, "__init__.py")} - found
                    unread += [sources[path] for path in new if path in sources]
                    found |= {path for path in new if path in sources}
    return found - {start.path}


def depth_of(start: Source, most: int, sources: dict[str, Source]) -> int:
    """The least that lets its relative imports work, and finds as many files as any."""
    home = os.path.dirname(start.path)

    def merit(depth: int) -> tuple[bool, int, int]:
        files = loaded(start, depth, sources)
        inside = above(home, depth) + os.sep
        works = all(
            (above(os.path.dirname(path), level) + os.sep).startswith(inside)
            for path in [start.path, *files]
            for level, _ in sources[path].imports
            if level
        )
        # A namesake further up must not take the place of one of Python's own modules.
        own_names: frozenset[str] = getattr(sys, "stdlib_module_names", frozenset())
        shadows = depth > 0 and any(path[len(inside) : -3] in own_names for path in files)
        return works and not shadows, len(files), -depth

    return max(range(most + 1), key=merit)


def main() -> None:
    warnings.simplefilter("ignore")
    question = json.loads(sys.stdin.buffer.read())
    sources = {source.path: source for source in map(Source, question["paths"])}
    places = {path: place for place, path in enumerate(sources)}
    answers = []
    for path, source in zip(question["paths"], sources.values()):  # noqa: B905 (before Python 3.10)
        depth = depth_of(source, path.count("/") + question["levels_above"], sources)
        files = loaded(source, depth, sources)
        is_a_test = source.imports_any(TEST_RUNNERS) and bool(files)
        answers.append(
            {
                "effect": source.effect,
                "imports": [places[file] for file in files],
                "functions": source.functions,
                "serves_a_tool": is_a_test or source.imports_any(INSTALLERS),
                "depth": depth,
            }
        )
    json.dump(answers, sys.stdout)


main()
