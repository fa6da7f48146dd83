"""A set-up as a script that runs it with `Agent`."""

import os
from collections.abc import Sequence
from pathlib import Path

from vitrina.agent import rewording, settings
from vitrina.agent.config import LIMITS, STEERING, Config
from vitrina.agent.delegation import AgentTool
from vitrina.agent.equipment import Equipment
from vitrina.agent.tool import Tool
from vitrina.tools.support.as_code.imports import Import, import_of, is_built_in, is_mcp
from vitrina.tools.support.as_code.literals import bracketed, escaped, literal

OWN_NAMES = "Agent", "OWNER", "agent", "approve", "input", "loaded", "os", "own_tools", "print", "sys"
APPROVE = """def approve(call):
    return input(f"Allow {call.name} {call.arguments}? [y/N] ").lower() == "y"
"""


class Script:
    """`text` is the script. `left_out` says, in sentences, what it cannot carry; those are its opening comment too."""

    def __init__(self, equipment: Equipment, question: str) -> None:
        self.left_out: list[str] = []
        self._owner = equipment.client.access.owner
        self._imports: dict[str, Import] = {}  # by the name in the script
        self._found: dict[str, Import | None] = {}  # by the tool's name
        self._delegates: dict[str, str] = {}  # the statement that makes each
        self._uses_loader = self._asks = False
        agent = self._agent(equipment.config, equipment.tools, above=())
        self.left_out = list(dict.fromkeys(self.left_out))
        variable = equipment.client.provider.key_variable
        comments = [f"The key comes from the environment variable {variable}."] if variable else []
        ask = [literal(question), "approve"] if self._asks else [literal(question)]
        parts = [
            "\n".join(f"# {escaped(line)}" for line in [*comments, *self.left_out]),
            *self._opening(),
            f"\n{APPROVE}" if self._asks else "",
            *self._delegates.values(),
            f"agent = {agent}\nprint(agent.ask{bracketed('()', ask)})",
        ]
        self.text = "\n\n".join(filter(None, parts)) + "\n"

    def _agent(self, config: Config, tools: Sequence[Tool], above: tuple[str, ...]) -> str:
        """The call of `Agent`. `above` names the delegates that lead to this one."""
        named = [(tool, code) for tool in tools if (code := self._tool(tool, config, above))]
        carried = [tool for tool, _ in named]
        values = {name: getattr(config, name) for name in ("model", "system", *STEERING, *LIMITS)}
        possible = ["", "auto", "none", *(["required"] if carried else []), *(tool.name for tool in carried)]
        if config.tool_choice.removeprefix("tool:") not in possible:
            del values["tool_choice"]
            self.left_out.append("The tool choice is left out, because the script has no tool that it could force.")
        values["descriptions"] = {
            key: text for tool in carried for key, text in rewording.in_force(tool, config).items()
        }
        values["ask_first"] = self._ask_first(config, carried)
        self._asks |= any(rewording.reworded(tool, config).may_ask for tool in carried)
        usual = Config()
        keywords = [
            f"{name}={literal(value, '    ')}" for name, value in values.items() if value != getattr(usual, name)
        ]
        if named:
            keywords.append(f"tools={bracketed('[]', [code for _, code in named], '    ')}")
        return f"Agent{bracketed('()', keywords)}"

    def _ask_first(self, config: Config, tools: list[Tool]) -> dict[str, bool]:
        delegates = any(isinstance(tool, AgentTool) for tool in tools)  # their tools ask too, if the caller says so
        switches = config.only_adding_approval().ask_first if delegates else {}
        for tool in tools:
            imported = self._found.get(tool.name) or tool
            if (asks := config.ask_first.get(tool.name, tool.confirm)) != imported.confirm:
                switches[tool.name] = asks
        return switches

    def _tool(self, tool: Tool, config: Config, above: tuple[str, ...]) -> str | None:
        """The expression for a tool, or None if it is left out."""
        if isinstance(tool, AgentTool):
            return self._delegate(tool, config, above)
        if is_mcp(tool):
            self.left_out.append(f"The tools of the MCP server {tool.name.partition('__')[0]} are left out.")
            return None
        if not (self._owner or is_built_in(tool)):
            self.left_out.append(f"{tool.name} is left out, because only this app's host has its code.")
            return None
        if tool.name not in self._found:
            self._found[tool.name] = self._import(tool)
        if found := self._found[tool.name]:
            return found.name
        self._uses_loader = True
        return f"loaded[{literal(tool.name)}]"

    def _import(self, tool: Tool) -> Import | None:
        found = import_of(tool)
        if not found or found.name in (*OWN_NAMES, *self._imports, *self._delegates):
            return None
        package = found.module.partition(".")[0]
        if any(
            each.module.partition(".")[0] == package and each.folder != found.folder for each in self._imports.values()
        ):
            return None
        self._imports[found.name] = found
        return found

    def _delegate(self, tool: AgentTool, caller: Config, above: tuple[str, ...]) -> str | None:
        if tool.name in above:
            self.left_out.append(f"{above[-1]} cannot call {tool.name} here, because that would make a circle.")
            return None
        if tool.name not in self._delegates:
            agent = self._agent(tool.config_under(caller), tool.tools(), (*above, tool.name))
            arguments = bracketed("()", [literal(tool.name), literal(tool.description, "    ")])
            self._delegates[tool.name] = f"{tool.name} = {agent}.as_tool{arguments}"
        return tool.name

    def _opening(self) -> list[str]:
        """The imports. Vitrina's come first, and then the person's own, with the folders that they need."""
        ours: dict[str, list[str]] = {"vitrina": ["Agent"]}
        theirs: dict[str, list[str]] = {}
        for each in self._imports.values():
            (theirs if each.folder else ours).setdefault(each.module, []).append(each.name)
        folders = dict.fromkeys(str(each.folder) for each in self._imports.values() if each.folder)
        standard, loading = ["import sys"] if folders else [], []
        if self._uses_loader:
            ours |= {"vitrina.agent.hosting.access": ["OWNER"], "vitrina.tools.support.own_tools": ["own_tools"]}
            standard.insert(0, "import os")
            files = [str(path.absolute() if path.exists() else path) for path in settings.paths("VITRINA_TOOL_FILES")]
            loading = [
                "# These tools have no name to import, so they are loaded as the app loads them.",
                f'os.environ["VITRINA_TOOL_FILES"] = {literal(",".join(files))}',
                "loaded = {tool.name: tool for tool in own_tools(OWNER)[0]}",
            ]
            if not all(map(os.path.isabs, files)):  # a module's name counts from the folder that the app runs in
                loading.insert(1, f"os.chdir({literal(str(Path.cwd()))})")
        paths = [f"sys.path.append({literal(folder)})" for folder in folders]
        return ["\n".join(lines) for lines in (standard, _statements(ours), paths + _statements(theirs), loading)]


def _statements(imports: dict[str, list[str]]) -> list[str]:
    lists = {module: bracketed("()", names) for module, names in sorted(imports.items())}
    return [f"from {module} import {names if '\n' in names else names[1:-1]}" for module, names in lists.items()]
