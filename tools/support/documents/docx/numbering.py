"""Works out the labels of numbered paragraphs, such as "1.2" or "iv)". Word saves only the rules for them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from string import ascii_lowercase
from xml.etree.ElementTree import Element

from vitrina.tools.support.documents.docx import symbols
from vitrina.tools.support.documents.docx.package import is_on, values
from vitrina.tools.support.documents.docx.styles import Format, Styles
from vitrina.tools.support.documents.notation import integer, roman

BULLET = "-"
TICKS = frozenset("☐☑☒✓✔✗✘")  # As bullets, these say something about their item.
LEVELS = range(9)
PATTERN_CHARACTERS = 100


@dataclass(frozen=True)
class Level:
    pattern: str = ""  # In "%1.%2", each number names the level whose count stands there.
    form: str = "decimal"
    start: int = 1
    restarts_after: int = len(LEVELS)  # An item of one of this many top levels restarts the count.
    legal: bool = False  # Every level's count is written in digits.
    style: str = ""


@dataclass
class Instance:
    """A list as paragraphs name it. Instances of one definition share its counts, unless they restart them."""

    definition: str
    levels: dict[int, Level]
    restarts: dict[int, int]


class Numbering:
    def __init__(self, elements: Iterable[Element], styles: Styles) -> None:
        self.definitions: dict[str, dict[int, Level]] = {}
        self.instances: dict[str, Instance] = {}
        self.links: dict[str, str] = {}  # For a definition that only names a list style, that style's instance.
        self.counts: dict[str, dict[int, int]] = {}
        for element in elements:
            about = values(element)
            if element.tag == "abstractNum":
                name = element.get("abstractNumId", "")
                self.definitions[name] = _levels(element)
                self.links[name] = styles.named(about.get("numStyleLink", "")).get("numId", "")
            elif element.tag == "num":
                restarts = {
                    integer(override.get("ilvl"), 0): integer(start, 1)
                    for override in element.findall("lvlOverride")
                    if (start := values(override).get("startOverride"))
                }
                instance = Instance(about.get("abstractNumId", ""), _levels(element), restarts)
                self.instances[element.get("numId", "")] = instance

    def label(self, paragraph: Format) -> str:
        """Count a paragraph, and return its label, indented by its level. It is empty for a paragraph in no list."""
        instance = self.instances.get(paragraph.get("numId", ""))
        if instance is None:
            return ""
        definition = self.instances.get(self.links.get(instance.definition, ""), instance).definition
        levels = self.definitions.get(definition, {}) | instance.levels
        by_style = next((depth for depth, level in levels.items() if level.style == paragraph["style"] != ""), 0)
        depth = integer(paragraph.get("ilvl"), by_style)
        if depth not in levels:
            return ""
        counts = self.counts.setdefault(definition, {})
        for above in set(range(depth)) - counts.keys():  # A level that was skipped counts as begun.
            counts[above] = instance.restarts.pop(above, levels.get(above, Level()).start)
        following = counts[depth] + 1 if depth in counts else levels[depth].start
        counts[depth] = instance.restarts.pop(depth, following)
        for below, level in levels.items():
            if depth < min(below, level.restarts_after):
                counts.pop(below, None)
        return "  " * depth + _filled(levels[depth], levels, counts)


def _levels(parent: Element) -> dict[int, Level]:
    levels = {}
    for element in parent.iter("lvl"):
        about, font = values(element), element.find("rPr/rFonts")
        level = Level(
            pattern=about.get("lvlText", "")[:PATTERN_CHARACTERS],
            form=about.get("numFmt", "decimal"),
            start=integer(about.get("start"), 0),
            restarts_after=integer(about.get("lvlRestart"), len(LEVELS)),
            legal=is_on(about.get("isLgl")),
            style=about.get("pStyle", ""),
        )
        if level.form == "bullet":
            sign = symbols.translated(level.pattern, "" if font is None else font.get("ascii", ""))
            level = replace(level, pattern=f"{BULLET} {sign}" if sign in TICKS else BULLET)
        if (depth := integer(element.get("ilvl"), 0)) in LEVELS:
            levels[depth] = level
    return levels


def _filled(own: Level, levels: dict[int, Level], counts: dict[int, int]) -> str:
    def count(match: re.Match[str]) -> str:
        depth = int(match[1]) - 1
        level = levels.get(depth, Level())
        form = "decimal" if own.legal and level.form != "decimalZero" else level.form
        return numeral(counts.get(depth, level.start), form)

    return re.sub("%([1-9])", count, own.pattern)


def numeral(number: int, form: str) -> str:
    """Write a number in one of Word's formats. Digits stand in for the rest, such as words and other alphabets."""
    match form:
        case "none" | "bullet":
            return ""
        case "decimalZero":
            return f"{number:02}"
        case "lowerRoman" | "upperRoman":
            text = roman(number)
        case "lowerLetter" | "upperLetter" if 0 < number <= 780:  # After z come aa, bb and so on, up to 30 letters.
            rounds, letter = divmod(number - 1, 26)
            text = ascii_lowercase[letter] * (rounds + 1)
        case _:
            return str(number)
    return text.upper() if form.startswith("upper") else text
