"""Choosing each column's type from all its cells, and from its neighbours where those leave a doubt."""

import re
from collections import defaultdict
from dataclasses import dataclass

from .amounts import COMMA, POINT, is_amount, survey_amounts
from .conventions import MISSING, Survey, matches
from .dates import is_date, survey_dates
from .grid import Grid
from .sheet import NATIVE, some

SAMPLE = 200
TRUE, FALSE = "(?i:true|verdadero)", "(?i:false|falso)"
LABELS = re.compile(r"(^|_)(phone|telephone|tel|tel[eèé]fono?|m[oòó][bv]il|fax|versi[oó]n?)$")
DATE_NAMES = re.compile(r"(^|_)(date|fecha|data|day|d[ií]a|datum|born|joined|created|updated|due)(_|$)|_(at|on)$")


@dataclass(frozen=True)
class Column:
    """`sql` computes it from the grid."""

    name: str
    type: str
    sql: str


def read_columns(grid: Grid, names: dict[str, str], delimiter: str) -> tuple[list[Column], list[str]]:
    """The typed columns for `names`, which maps the grid's columns to their names, and how they were read."""
    samples = {column: _sample(grid, column) for column in names}
    surveys = {column: survey for column in names if (survey := _survey(grid, column, names[column], samples[column]))}
    proven = {s.proven[0] for s in surveys.values() if len(s.proven) == 1 and s.mostly_fits and "code" not in s.counts}
    if delimiter == ";" and POINT in proven:
        proven.add(COMMA)  # Semicolons hint at a decimal comma, so a column of coordinates settles nothing.

    columns, notes, followed = [], [], defaultdict(list)
    for column, name in names.items():
        text = Column(name, "VARCHAR", f"if({column} ^@ '{NATIVE}', substr({column}, 2), {column})")
        if not (survey := surveys.get(column)):
            columns.append(_boolean(grid, column, name, samples[column]) or text)
            continue
        choices = survey.proven or [c for c in survey.conversions if c in proven]
        if reason := _doubt(grid, column, survey, choices):
            columns.append(text)
            notes.append(f"{name} is kept as text: {reason.replace('{name}', name)}.")
            continue
        convention = (choices or list(survey.conversions))[0]
        conversion = survey.conversions[convention]
        if "other" in survey.counts:
            columns.append(text)
            name, reason = f"{name}_as_{survey.kind}", _misfits(grid, column, survey)
            notes.append(f"{text.name} is kept as text: {reason}. {name} holds the rest, and NULL for those.")
        columns.append(Column(name, conversion.type, conversion.sql))
        if survey.proven or "either" in survey.counts:
            followed[convention].append(name if survey.proven else f"{name} (going by the other columns)")
        notes += [f"{name} {note}." for note in survey.notes + _remarks(grid, column, survey, name, samples[column])]
    return columns, [f"{rule.capitalize()}: {some(listed, 12)}." for rule, listed in followed.items()] + notes


def _sample(grid: Grid, column: str) -> list[str]:
    """The first values, which only pick what to try on the whole column."""
    found = grid.ask(
        f"SELECT left({column}, 60) FROM {grid.only(column)} WHERE NOT {matches(column, MISSING)} LIMIT {SAMPLE}"
    )
    return [cell for (cell,) in found]


def _survey(grid: Grid, column: str, name: str, sample: list[str]) -> Survey | None:
    if not sample or LABELS.search(name):
        return None
    if sum(map(is_amount, sample)) * 2 >= len(sample):
        return survey_amounts(grid, column, sample)
    return survey_dates(grid, column) if sum(map(is_date, sample)) * 2 >= len(sample) else None


def _boolean(grid: Grid, column: str, name: str, sample: list[str]) -> Column | None:
    either = f"{TRUE}|{FALSE}"
    if sample and all(re.fullmatch(either, cell) for cell in sample):
        [(fits,)] = grid.ask(f"SELECT bool_and({matches(column, either)}) FROM {grid.only(column)}")
        return Column(name, "BOOLEAN", matches(column, TRUE)) if fits else None
    return None


def _doubt(grid: Grid, column: str, survey: Survey, choices: list[str]) -> str:
    """Why the column cannot be converted, if it cannot."""
    if "code" in survey.counts:
        return f"a number would lose part of {grid.cite(column, survey.firsts['code'])}"
    if not survey.mostly_fits:
        return _misfits(grid, column, survey)
    if len(survey.proven) > 1:
        return "it mixes " + " with ".join(f"{c} ({grid.cite(column, survey.firsts[c])})" for c in survey.proven)
    if "either" in survey.counts and len(choices) != 1:
        example, conventions = grid.cite(column, survey.firsts["either"]), " or ".join(survey.conversions)
        return f"{example} is ambiguous ({conventions}), and the file does not settle it. Ask which; {survey.hint}"
    return ""


def _misfits(grid: Grid, column: str, survey: Survey) -> str:
    first = survey.firsts["other"]
    reason = (
        f"{survey.counts['other']} cell(s) are no {survey.kind} like the others, such as {grid.cite(column, first)}"
    )
    if grid.ask(f"SELECT 1 FROM cells WHERE aside AND n IN ({first - 1}, {first - 2})"):
        return f"{reason} (if a second table starts there, attach it as a sheet or file of its own)"
    return reason


def _remarks(grid: Grid, column: str, survey: Survey, name: str, sample: list[str]) -> list[str]:
    remarks = []
    if missing := survey.counts.get("missing"):
        remarks.append(f"has NULL for {missing} cell(s) such as {grid.cite(column, survey.firsts['missing'])}")
    if DATE_NAMES.search(name) and all(re.fullmatch(rf"{NATIVE}?[2-5]\d{{4}}([.,]\d+)?", cell) for cell in sample):
        remarks.append(f"may hold spreadsheet day numbers; if so, its dates are DATE '1899-12-30' + floor({name})::INT")
    return remarks
