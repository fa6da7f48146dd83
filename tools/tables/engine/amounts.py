"""Numbers as people write them: 1,500.25 and 1.500,25 €, (35) and 35-."""

import re

from . import literal
from .grid import Grid
from .sheet import NATIVE
from .survey import Conversion, Survey, matches, tally

POINT, COMMA = "decimal point", "decimal comma"

# These patterns suit both Python and DuckDB.
CURRENCY = r"(?:US|R|A|C|MX)?\$|[€£¥₹₩₽₺]|EUR|USD|GBP|CHF|JPY|CNY|MXN|ARS|COP|CLP|BRL|CAD|AUD|INR|euros?|kr|zł"
MEASURE = r"%|[km]?g|[kcm]?m|m[²³23]|km/h|m?[lL]|ms|s|min|h|°[CF]?|ºC|kWh?|[kKMGT]B|lbs?|oz|ft|mi|days|días"
UNIT = f"{CURRENCY}|{MEASURE}"
WHOLE = r"-?(?:0|[1-9]\d{0,17}|[1-8]\d{18})"
STORED = rf"{NATIVE}-?\d[\d.e+-]*"
CODE = r"0\d+|\d{19,}|\+\d{9,}|\+\d{1,3}(?: \d+){2,}"
FIGURES = {
    POINT: r"(?:\d{1,18}|[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3}){1,4}|(?:[ '’]\d{3}){1,5}))(?:\.\d+)?|\.\d+"
    r"|\d+(?:\.\d+[eE][+-]?|[eE][+-])\d{1,3}",
    COMMA: r"(?:\d{1,18}|[1-9]\d{0,2}(?:(?:\.\d{3}){1,5}|(?:[ '’]\d{3}){1,5}))(?:,\d+)?|,\d+"
    r"|\d+(?:,\d+[eE][+-]?|[eE][+-])\d{1,3}",
}
TYPOGRAPHIC, TYPED = "０１２３４５６７８９．，－−–", "0123456789.,---"


def _amount(figure: str, unit: str) -> str:
    """A figure with an optional unit and one sign, which may be brackets or a minus at the end."""
    before = f"(?:(?:{CURRENCY if unit == UNIT else unit}) ?)?" if unit else ""
    after = f"(?: ?(?:{unit}))?" if unit else ""
    forms = ("(?:[+-] ?)?{b}{f}{a}", "{b}-{f}", r"{b}\({b}{f}{a}\){a}", "{b}{f}-{a}")
    return "|".join(form.format(b=before, f=f"(?:{figure})", a=after) for form in forms)


ANY_FIGURE = "|".join(FIGURES.values())
ANY_AMOUNT = re.compile(f"{STORED}|{CODE}|{_amount(ANY_FIGURE, UNIT)}")
AS_TYPED = str.maketrans(TYPOGRAPHIC, TYPED)


def is_amount(cell: str) -> bool:
    return bool(ANY_AMOUNT.fullmatch(cell.translate(AS_TYPED)))


def survey_amounts(grid: Grid, column: str) -> Survey:
    """Besides the usual verdicts there is "code", for digits that a number would spoil."""
    [(typographic, marked, stored, points, commas, exponents)] = grid.ask(f"""
        SELECT bool_or(regexp_matches(v, '[{TYPOGRAPHIC}]')), min(v) FILTER (regexp_matches(v, '[^-0-9.,{NATIVE}]')
            AND {matches("v", _amount(ANY_FIGURE, UNIT))} AND NOT {matches("v", _amount(ANY_FIGURE, ""))}),
            bool_or(v ^@ '{NATIVE}'), bool_or(regexp_matches(v, '[.][0-9]')), bool_or(regexp_matches(v, ',[0-9]')),
            bool_or(regexp_matches(v, '[0-9][eE][+-]?[0-9]'))
        FROM (SELECT {column} AS v FROM body) WHERE NOT {matches("v", WHOLE)}""")
    cell = f"translate({column}, '{TYPOGRAPHIC}', '{TYPED}')" if typographic else column
    unit = re.sub(r"^[-+( ]*(?:[\d.,][-\d.,'’ )]*)?|[-( ]*[\d.,][-\d.,'’ )]*$(?<!m[23])", "", marked or "")
    patterns = {convention: _amount(figure, _escape(unit)) for convention, figure in FIGURES.items()}
    point, comma = matches(cell, patterns[POINT]), matches(cell, patterns[COMMA])
    # Beside 25%, a bare 0.5 could be a half or a two-hundredth.
    bare = {f"NOT contains({cell}, '%') AND {cell} != '0' AND ({point} OR {comma} OR {cell} ^@ '{NATIVE}')": "other"}
    cases = {
        matches(cell, f"{WHOLE}|{STORED}"): "same",
        matches(cell, CODE): "code",
        f"{point} AND {comma} AND regexp_matches({cell}, '[.,]')": "either",
        f"{point} AND {comma}": "same",
        point: POINT,
        comma: COMMA,
    }
    counts, firsts = tally(grid, column, bare | cases if unit == "%" else cases)
    conversions = {}
    for convention, decimals in ((POINT, points), (COMMA, commas)):
        kind = "DOUBLE" if decimals or stored or exponents else "BIGINT"
        sql = _convert(cell, convention, patterns[convention], unit, kind)
        conversions[convention] = Conversion(
            kind, f"CASE WHEN NOT ({next(iter(bare))}) THEN {sql} END" if unit == "%" else sql
        )
    hint = "if the mark is for thousands, use replace(replace({name}, '.', ''), ',', '')::BIGINT, "
    hint += "else replace({name}, ',', '.')::DOUBLE"
    return Survey("number", conversions, counts, firsts, hint, [f"is in {unit}"] if unit else [])


def _convert(cell: str, convention: str, pattern: str, unit: str, kind: str) -> str:
    bare = cell
    for mark in filter(None, (unit, " ", "'", "’", "," if convention == POINT else ".")):
        bare = f"replace({bare}, {literal(mark)}, '')"
    if convention == COMMA:
        bare = f"replace({bare}, ',', '.')"
    plain = WHOLE + (r"(?:\.\d+)?" if convention == POINT else "")
    return f"""CASE
        WHEN {matches(cell, plain)} THEN TRY_CAST({cell} AS {kind})
        WHEN {matches(cell, STORED)} THEN TRY_CAST(substr({cell}, 2) AS {kind})
        WHEN NOT {matches(cell, pattern)} THEN NULL
        WHEN regexp_matches({cell}, '[(]|[0-9]-') THEN -TRY_CAST(trim({bare}, '()-') AS {kind})
        ELSE TRY_CAST({bare} AS {kind}) END"""


def _escape(unit: str) -> str:
    return unit.replace("$", r"\$")
