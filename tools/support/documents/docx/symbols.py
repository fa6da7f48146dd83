"""Turns characters of the Symbol and Wingdings fonts into Unicode. In Symbol, "m" is μ and "³" is ≥."""

import re

UNKNOWN = "\ufffd"
PRIVATE_USE = 0xF000  # Word may add this to a symbol's code.
PRIVATE = re.compile("[\uf020-\uf0ff]")
SYMBOL_FROM_32 = " !∀#∃%&∋()*+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}~"
SYMBOL_FROM_160 = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"


def _table(typed: str, shown: str) -> dict[int, str]:
    return dict(zip(map(ord, typed), shown, strict=True))


FONTS = {
    "symbol": dict(enumerate(SYMBOL_FROM_32, 32)) | dict(enumerate(SYMBOL_FROM_160, 160)) | {241: "⟩", 242: "∫"},
    "wingdings": _table(" (*JKLlnopqrx\x9f§¨«Øßàáâçèéêïðóûüýþ", " ☎✉☺😐☹●■☐☐☐☐☒•▪☐★➢←→↑↓←→↑↓⇦⇨⇔✗✓☒☑"),
    "wingdings 2": _table(" OPQRST£", " ✗✓☒☑☒☒☐"),
    "wingdings 3": {},
    "webdings": _table(" acr", " ✓☐✗"),
}


def translated(text: str, font: str) -> str:
    """Return the text as the font shows it. A symbol that has no entry here becomes UNKNOWN."""
    table = FONTS.get(font.lower())
    if table is None:
        return PRIVATE.sub(UNKNOWN, text)
    codes = (ord(character) - PRIVATE_USE if PRIVATE.match(character) else ord(character) for character in text)
    return "".join(chr(code) if code > 255 else table.get(code, UNKNOWN) for code in codes)
