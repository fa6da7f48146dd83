"""Numbers as people write them: 1,500.25 and 1.500,25 €, (35) and 35-."""

import re

from . import literal
from .conventions import MISSING, Profile, matches, tally
from .grid import Grid
from .sheet import NATIVE

POINT, COMMA = "decimal point", "decimal comma"

# These patterns suit both Python and DuckDB.
CURRENCY = r"(?:US|R|A|C|MX)?\$|[€£¥₹₩₽₺]|EUR|USD|GBP|CHF|JPY|CNY|MXN|ARS|COP|CLP|BRL|CAD|AUD|INR|euros?|kr|zł"
MEASURE = r"%|[km]?g|[kcm]?m|m[²³23]|km/h|m?[lL]|ms|s|min|h|°[CF]?|ºC|kWh?|[kKMGT]B|lbs?|oz|ft|mi|days|días"
UNIT = f"{CURRENCY}|{MEASURE}"
WHOLE = r"-?(?:0|[1-9]\d{0,17}|[1-8]\d{18})"
STORED = rf"{NATIVE}-?\d[\d.e+-]*"  # A cell that is shown as a percentage adds "%".
CODE = r"0\d+|\d{19,}|\+\d{9,}|\+\d{1,3}(?: \d+){2,}"
FIGURES = {
    POINT: r"(?:\d{1,18}|[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3}){1,4}|(?:[ '’]\d{3}){1,5}))(?:\.\d+)?|\.\d+"
    r"|\d+(?:\.\d+[eE][+-]?|[eE][+-])\d{1,3}",
    COMMA: r"(?:\d{1,18}|[1-9]\d{0,2}(?:(?:\.\d{3}){1,5}|(?:[ '’]\d{3}){1,5}))(?:,\d+)?|,\d+"
    r"|\d+(?:,\d+[eE][+-]?|[eE][+-])\d{1,3}",
}
TYPOGRAPHIC, TYPED = "０１２３４５６７８９．，－−–", "0123456789.,---"


def _amount(figure: str, unit: str) -> str:
    """Build the pattern of a figure with an optional unit and one sign, which may be brackets or a trailing minus."""
    prefix = CURRENCY if unit == UNIT else unit
    before = f"(?:(?:{prefix}) ?)?" if unit else ""
    after = f"(?: ?(?:{unit}))?" if unit else ""
    forms = ("(?:[+-] ?)?{b}{f}{a}", "{b}-{f}", r"{b}\({b}{f}{a}\){a}", "{b}{f}-{a}")
    return "|".join(form.format(b=before, f=f"(?:{figure})", a=after) for form in forms)


ANY_FIGURE = "|".join(FIGURES.values())
ANY_AMOUNT = re.compile(f"{STORED}%?|{CODE}|{_amount(ANY_FIGURE, UNIT)}")
UNIT_WORD = re.compile(rf"(?:{UNIT})(?=\)?$)|{CURRENCY}")
HINT = (
    "if the mark is for thousands, use replace(replace({name}, '.', ''), ',', '')::BIGINT, "
    "else replace({name}, ',', '.')::DOUBLE"
)
AS_TYPED = str.maketrans(TYPOGRAPHIC, TYPED)


def is_amount(cell: str) -> bool:
    return bool(ANY_AMOUNT.fullmatch(cell.translate(AS_TYPED)))


def profile_amounts(grid: Grid, column: str, sample: list[str]) -> Profile:
    """Profile a column as numbers. A unit or a typographic digit that the sample lacks costs a second pass."""
    units = list(map(_unit, sample))
    if units.count("%") * 2 < sum(cell != "0" for cell in sample):  # A few percentages among amounts are the misfits.
        units = [unit for unit in units if unit != "%"]
    unit = next(filter(None, units), "")
    profile = _profile(grid, column, column, unit)
    if "other" in profile.counts:
        marked = f"{matches(column, _amount(ANY_FIGURE, UNIT))} AND NOT {matches(column, _amount(ANY_FIGURE, ''))}"
        marked += f" AND NOT contains({column}, '%')"
        [(odd, late)] = grid.sql(f"""
            SELECT bool_or(regexp_matches({column}, '[{TYPOGRAPHIC}]')), arg_min({column}, n) FILTER ({marked})
            FROM {grid.only(column)}""")
        if odd or (late and not unit):
            cell = f"translate({column}, '{TYPOGRAPHIC}', '{TYPED}')" if odd else column
            profile = _profile(grid, column, cell, unit or _unit(late or ""))
    return profile


def _unit(cell: str) -> str:
    found = UNIT_WORD.search(cell)
    return found[0] if found and is_amount(cell) else ""


def _profile(grid: Grid, column: str, cell: str, unit: str) -> Profile:
    """Make one pass over the column, expecting one unit. `cell` is SQL for the column's text."""
    patterns = {convention: _amount(figure, unit.replace("$", r"\$")) for convention, figure in FIGURES.items()}
    point, comma = matches(cell, patterns[POINT]), matches(cell, patterns[COMMA])
    # Beside 25%, a bare 0.5 could be a half or a two-hundredth.
    bare = f"NOT (contains({cell}, '%') OR {cell} = '0' OR {matches(cell, MISSING)})" if unit == "%" else "false"
    whens = f"""WHEN {bare} THEN 'other'
        WHEN {cell} ^@ '{NATIVE}' AND {matches(cell, _stored(unit))} THEN 'stored'
        WHEN contains({cell}, '.') OR contains({cell}, ',') THEN CASE
            WHEN {point} THEN if({comma}, 'either', '{POINT}') WHEN {comma} THEN '{COMMA}'
            WHEN {matches(cell, MISSING)} THEN 'missing' ELSE 'other' END
        WHEN {matches(cell, WHOLE)} THEN 'whole'
        WHEN {matches(cell, CODE)} THEN 'code'
        WHEN {point} THEN 'same'"""
    counts, firsts = tally(grid, column, whens)
    conversions = {}
    for convention, mark in ((POINT, "."), (COMMA, ",")):
        if set(counts) <= {"whole", "code"}:
            conversions[convention] = ("BIGINT", f"TRY_CAST({cell} AS BIGINT)")
            continue
        fraction = f"regexp_matches({cell}, '[{mark}][0-9]|[0-9][eE][-+]|{NATIVE}')"
        possible = convention in counts or not {POINT, COMMA} & set(counts)
        whole = possible and not grid.sql(f"SELECT 1 FROM {grid.only(column)} WHERE {fraction} LIMIT 1")
        kind = "BIGINT" if whole else "DOUBLE"
        sql = _convert(cell, convention, patterns[convention], unit, kind)
        conversions[convention] = (kind, f"CASE WHEN NOT ({bare}) THEN {sql} END")
    note = "is in %, so 21 means 21%" if unit == "%" else f"is in {unit}"
    return Profile("number", conversions, counts, firsts, HINT, [note] if unit else [])


def _stored(unit: str) -> str:
    return f"{STORED}%" if unit == "%" else STORED


def _convert(cell: str, convention: str, pattern: str, unit: str, kind: str) -> str:
    figure = f"replace({cell}, ',', '')" if convention == POINT else f"replace(replace({cell}, '.', ''), ',', '.')"
    figure = f"replace({figure}, {literal(unit)}, '')" if unit else figure
    stored = f"rtrim(substr({cell}, 2), '%')" if unit == "%" else f"substr({cell}, 2)"
    signed = f"""if(regexp_matches({cell}, '[(]|[0-9]-'), -1, 1)
        * TRY_CAST(regexp_replace({figure}, '[ ''’()]|([0-9])-', '\\1', 'g') AS {kind})"""
    return f"""CASE
        WHEN {cell} ^@ '{NATIVE}' THEN if({matches(cell, _stored(unit))}, TRY_CAST({stored} AS {kind}), NULL)
        WHEN {matches(cell, pattern)} THEN coalesce(TRY_CAST({figure} AS {kind}), {signed})
        WHEN {matches(cell, WHOLE)} THEN TRY_CAST({cell} AS {kind}) END"""
