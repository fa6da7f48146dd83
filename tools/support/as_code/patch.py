"""The person's rewordings as a unified diff against their own files. No file is written."""

import ast
import difflib
import inspect
import os
import typing
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from vitrina.agent import rewording
from vitrina.agent.config import Config
from vitrina.agent.delegation import AgentTool
from vitrina.agent.tool import Tool
from vitrina.tools.support.as_code import docstrings, literals
from vitrina.tools.support.as_code.imports import is_built_in, is_installed, is_mcp

type Function = ast.FunctionDef | ast.AsyncFunctionDef


class Patch:
    """`text` applies in `folder`. `left_out` has the keys of the rewordings that it found no place for."""

    def __init__(self, tools: Iterable[Tool], config: Config) -> None:
        self.left_out: list[str] = []
        self._sources: dict[Path, _Source] = {}
        for tool in tools:
            theirs = not (is_built_in(tool) or is_mcp(tool) or isinstance(tool, AgentTool))
            for key, text in rewording.in_force(tool, config).items():
                if not (theirs and self._reword(tool, key, text)):
                    self.left_out.append(key)
        changed = {path: source for path, source in self._sources.items() if source.now != source.original}
        self.folder = Path.cwd().resolve()  # where the app was started, which is most likely their project
        if not all(path.is_relative_to(self.folder) for path in changed):
            self.folder = Path(os.path.commonpath([path.parent for path in changed]))
        self.text = "".join(source.diff(path.relative_to(self.folder).as_posix()) for path, source in changed.items())

    def _reword(self, tool: Tool, key: str, new: str) -> bool:
        function, old = inspect.unwrap(tool.function), rewording.descriptions(tool)[key]
        path = key.split(".")[1:]
        with suppress(OSError, SyntaxError, TypeError, ValueError, NameError):  # no source, or not UTF-8
            if len(path) > 1:
                classes = list(_classes(function, set()))
                holders = [each for each in classes if each.__name__ == path[-2]] or classes  # a key may name no class
                return any(self._source(each).reword_field(each.__name__, path[-1], old, new) for each in holders)
            return self._source(function).reword(function, "".join(path), old, new)
        return False

    def _source(self, defined: typing.Any) -> _Source:
        path = Path(inspect.getfile(defined)).resolve()
        if is_installed(path):
            raise ValueError("a library's file is not the person's to change")
        if path not in self._sources:
            self._sources[path] = _Source(path.read_bytes())
        return self._sources[path]


class _Source:
    """A file as it is being changed. It is kept as bytes, because that is what `ast` counts columns in."""

    def __init__(self, original: bytes) -> None:
        self.original = self.now = original
        self._newline = "\r\n" if b"\r\n" in original else "\n"
        self._tree = ast.parse(original.decode("utf-8-sig"))
        self._starts = [min(each.lineno for each in [node, *node.decorator_list]) for node in self._functions()]

    def reword(self, function: typing.Any, parameter: str, old: str, new: str) -> bool:
        """Reword a function's description, or one of its parameters'."""
        if not (code := getattr(function, "__code__", None)):
            return False
        node = self._functions()[self._starts.index(code.co_firstlineno)]
        if node.name != code.co_name:  # the file has changed since it was loaded
            return False
        if old == f"Parameter {parameter}":  # Strands makes this up for one that has no description
            old = ""
        if node.name in ("_run", "_arun"):  # a LangChain class, which has its texts in attributes
            holder = "" if parameter else code.co_qualname.rpartition(".")[0].rpartition(".")[2]
            return self._replace_string(self._assignments(parameter or "description", holder), old, new)
        if not parameter:
            return (
                self._replace_string(node.decorator_list, old, new)
                or self._replace_string(self._calls_with(node.name), old, new)
                or self._reword_docstring(node, "", old, new)
            )
        return (
            self._replace_string(_declaration(node.args, parameter), old, new)
            or self._reword_docstring(node, parameter, old, new)
            or self._replace_string(self._assignments(parameter), old, new)  # as in LangChain's `args_schema`
        )

    def reword_field(self, holder: str, name: str, old: str, new: str) -> bool:
        return self._replace_string(self._assignments(name, holder), old, new)

    def diff(self, name: str) -> str:
        before, after = ([line.decode() for line in text.splitlines(True)] for text in (self.original, self.now))
        end = "\t" if " " in name else ""  # or `patch` would take the name to end at its first space
        lines = difflib.unified_diff(before, after, f"a/{name}{end}", f"b/{name}{end}")
        return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)

    def _functions(self) -> list[Function]:
        return [node for node in ast.walk(self._tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]

    def _calls_with(self, function: str) -> Iterator[ast.AST]:
        """The `description=` of each call that takes this function, as `StructuredTool.from_function` does."""
        for node in ast.walk(self._tree):
            if isinstance(node, ast.Call):
                given = [*node.args, *(keyword.value for keyword in node.keywords)]
                if any(isinstance(each, ast.Name) and each.id == function for each in given):
                    yield from (keyword for keyword in node.keywords if keyword.arg == "description")

    def _assignments(self, name: str, holder: str = "") -> Iterator[ast.AST]:
        """What classes assign to this name. With a `holder`, only the class that is called so."""
        for node in ast.walk(self._tree):
            if isinstance(node, ast.ClassDef) and holder in ("", node.name):
                for line in node.body:
                    if isinstance(line, ast.AnnAssign) and ast.unparse(line.target) == name:
                        yield line

    def _replace_string(self, within: Iterable[ast.AST], old: str, new: str) -> bool:
        """Replace the string that says `old`, if there is exactly one."""
        nodes = [node for each in within for node in ast.walk(each)]
        found = [node for node in nodes if isinstance(node, ast.Constant) and old and node.value == old]
        if len(found) == 1:
            self._replace(found[0], literals.literal(new, self._indent(found[0])))
        return len(found) == 1

    def _reword_docstring(self, function: Function, parameter: str, old: str, new: str) -> bool:
        first, doc = function.body[0], ast.get_docstring(function, clean=False)
        indent = self._indent(first)
        if len(indent) != first.col_offset or (doc is None and hasattr(first, "decorator_list")):
            return False  # the body does not start its line
        names = [node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)]
        usual = function.name.replace("_", " ")  # the description of a tool that has no docstring
        if parameter:
            changed = docstrings.with_parameter(doc or usual, parameter, old, new, indent, names)
        elif doc or old in (usual, function.name):
            changed = docstrings.with_description(doc or "", old, new, indent, names)
        else:
            return False
        if changed is not None:
            self._replace(
                first, literals.docstring(changed) + (f"\n{indent}" if doc is None else ""), insert=doc is None
            )
        return changed is not None

    def _indent(self, node: ast.expr | ast.stmt) -> str:
        line = self.now.splitlines()[node.lineno - 1]
        return line.removesuffix(line.lstrip()).decode()

    def _replace(self, node: ast.expr | ast.stmt, text: str, insert: bool = False) -> None:
        body = self.now.removeprefix(BOM_UTF8)
        lines = body.splitlines(keepends=True)
        start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
        end = start if insert else sum(map(len, lines[: (node.end_lineno or 1) - 1])) + (node.end_col_offset or 0)
        changed = body[:start] + text.replace("\n", self._newline).encode() + body[end:]
        self._tree = ast.parse(changed)
        self.now = self.now.removesuffix(body) + changed


def _declaration(arguments: ast.arguments, name: str) -> list[ast.AST]:
    """A parameter's annotation and default, either of which may hold `Field(description=...)`."""
    defaults = dict(zip(reversed(arguments.args), reversed(arguments.defaults), strict=False))
    defaults |= {arg: value for arg, value in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True) if value}
    named = [arg for arg in (*arguments.args, *arguments.kwonlyargs) if arg.arg == name]
    return [*named, *(defaults[arg] for arg in named if arg in defaults)]


def _classes(holder: object, seen: set[type]) -> Iterator[type]:
    """The classes in the type hints of a function or class, and those in theirs."""
    waiting = list(typing.get_type_hints(holder).values())
    for hint in waiting:
        waiting += typing.get_args(hint)
        if isinstance(hint, type) and hint not in seen:
            seen.add(hint)
            with suppress(NameError, TypeError):
                if not is_installed(Path(inspect.getfile(hint))):  # which raises for a built-in class
                    yield hint
                    yield from _classes(hint, seen)
