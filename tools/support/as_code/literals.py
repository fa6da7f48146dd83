"""Values as Python source. Whatever a text holds, it stays inside its quotes."""

LINE = 100


def literal(value: object, indent: str = "") -> str:
    """`indent` is that of the line on which the value starts."""
    inner = indent + "    "
    if isinstance(value, dict):
        return bracketed("{}", [f"{literal(key)}: {literal(item, inner)}" for key, item in value.items()], indent)
    if not isinstance(value, str):
        return repr(value)
    lines = ['"' + escaped(line).replace('"', r"\"") + '"' for line in value.splitlines(keepends=True) or [""]]
    return lines[0] if len(lines) == 1 else "(\n" + "".join(f"{inner}{line}\n" for line in lines) + f"{indent})"


def bracketed(brackets: str, items: list[str], indent: str = "") -> str:
    """The items on one line if they fit, or else each on its own."""
    inside = ", ".join(items)
    if len(indent + inside) > LINE - 20 or "\n" in inside:
        inside = "\n" + "".join(f"{indent}    {item},\n" for item in items) + indent
    return brackets[0] + inside + brackets[1]


def docstring(text: str) -> str:
    body = "\n".join(map(escaped, text.split("\n")))
    if '"""' in body or body.endswith('"'):
        body = body.replace('"', r"\"")
    return f'"""{body}"""'


def escaped(text: str) -> str:
    """The text with an escape for each backslash and each character that does not print."""
    return "".join(repr(character)[1:-1] for character in text)
