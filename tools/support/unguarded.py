"""Keeps a script with no `if __name__ == "__main__":` from running its agent, or waiting for keys, as it is loaded."""

import ast
import builtins
import getpass
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

ADVICE = 'Move it under `if __name__ == "__main__":`.'
MAKES_AGENT = re.compile(r"(\w+\.)*(Agent|AgentExecutor|(create|initialize)_\w*agent)")
RUNS_AGENT = re.compile(r"\.(a?invoke|a?stream|a?run|ask|(ask|invoke|stream)_async)$")
UNNAMED = "Agent(...)"  # an agent that is run where it is made
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)


def cut_before_agent_runs(module: ast.Module) -> int | None:
    """Drop the first top-level statement that runs an agent, and all after it. Return its line, if there is one.

    Tutorials end that way, and each save would pay for a model and let it call tools with nobody watching.
    """
    runners = {  # the names of agents, and then of the functions that run one
        ast.unparse(target)
        for node in ast.walk(module)
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Call)
        if MAKES_AGENT.fullmatch(ast.unparse(node.value.func))
        for target in node.targets
    }
    runners.add(UNNAMED)
    for place, statement in enumerate(module.body):
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
            if any(runners.intersection(_called(inner)) for inner in statement.body):
                runners.add(statement.name)
        elif runners.intersection(_called(statement)):
            del module.body[place:]
            return statement.lineno
    return None


def _called(node: ast.AST) -> Iterator[str]:
    """The names that this code calls when it is imported. `agent.invoke()` counts as a call of `agent`."""
    if isinstance(node, DEFINITIONS) or (isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)):
        return
    if isinstance(node, ast.Call):
        name = RUNS_AGENT.sub("", ast.unparse(node.func))
        yield UNNAMED if name.endswith(")") and MAKES_AGENT.fullmatch(name.partition("(")[0]) else name
    for child in ast.iter_child_nodes(node):
        yield from _called(child)


@contextmanager
def no_terminal(script: Path) -> Iterator[None]:
    """Hide our own command line from argparse, and stop a prompt that would hold up the page with nobody to see it."""

    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise SystemExit("This line waits for the keyboard")  # A loop with `except Exception` cannot catch this.

    before = sys.argv, builtins.input, getpass.getpass
    sys.argv, builtins.input, getpass.getpass = [str(script)], refuse, refuse
    try:
        yield
    finally:
        sys.argv, builtins.input, getpass.getpass = before
