"""Chooses each column's type from all its cells and, where those are ambiguous, from the other columns."""

import re
from collections import defaultdict
from dataclasses import dataclass

from .amounts import COMMA, POINT, is_amount, profile_amounts
from .conventions import MISSING, Profile, matches
from .dates import is_date, profile_dates
from .grid import Grid
from .sheet import NATIVE, some

SAMPLE = 200
TRUE, FALSE = "(?i:true|verdadero)", "(?i:false|falso)"
LABELS = re.compile(r"(^|_)(phone|telephone|tel|tel[eèé]fono?|m[oòó][bv]il|fax|versi[oó]n?)$")
DATE_NAMES = re.compile(r"(^|_)(date|fecha|data|day|d[ií]a|datum|born|joined|created|updated|due)(_|$)|_(at|on)$")


@dataclass(frozen=True)
class Column:
    """A typed column. `sql` computes its values from the grid."""

    name: str
    type: str
    sql: str


def read_columns(grid: Grid, names: dict[str, str], delimiter: str) -> tuple[list[Column], list[str], list[str]]:
    """Return typed columns for `names`, which maps the grid's columns to their names, then notes and warnings."""
    samples = {column: _sample(grid, column) for column in names}
    profiles = {column: _profile(grid, column, name, samples[column]) for column, name in names.items()}
    reliable = [each for each in profiles.values() if each and each.mostly_fits and "code" not in each.counts]
    proven = {each.proven[0] for each in reliable if len(each.proven) == 1}
    if delimiter == ";" and POINT in proven:
        proven.add(COMMA)  # Semicolons hint at a decimal comma, so a column of coordinates settles nothing.

    columns, followed = [], defaultdict(list)
    notes: list[str] = []
    warnings: list[str] = []
    for column, name in names.items():
        text = Column(name, "VARCHAR", f"if({column} ^@ '{NATIVE}', substr({column}, 2), {column})")
        if not (profile := profiles[column]):
            columns.append(_boolean(grid, column, name, samples[column]) or text)
            continue
        choices = profile.proven or [c for c in profile.conversions if c in proven]
        if reason := _why_text(grid, column, profile, choices):
            columns.append(text)
            said = notes if "code" in profile.counts else warnings  # A postcode is meant to be text.
            said.append(f"{name} is kept as text: {reason.replace('{name}', name)}.")
            continue
        convention = (choices or list(profile.conversions))[0]
        if "other" in profile.counts:
            columns.append(text)
            name, reason = f"{name}_as_{profile.kind}", _misfits(grid, column, profile)
            warnings.append(f"{text.name} is kept as text: {reason}. {name} holds the rest, and NULL for those.")
        columns.append(Column(name, *profile.conversions[convention]))
        if profile.proven or "either" in profile.counts:
            followed[convention].append(name if profile.proven else f"{name} (going by the other columns)")
        notes += [f"{name} {note}." for note in _remarks(grid, column, profile, name, samples[column])]
    rules = [f"{rule.capitalize()}: {some(listed, 12)}." for rule, listed in followed.items()]
    return columns, rules + notes, warnings


def _sample(grid: Grid, column: str) -> list[str]:
    """Return the first values. They only decide which type to try on the whole column."""
    present = f"FROM {grid.only(column)} WHERE NOT {matches(column, MISSING)}"
    return [cell for (cell,) in grid.sql(f"SELECT left({column}, 60) {present} LIMIT {SAMPLE}")]


def _profile(grid: Grid, column: str, name: str, sample: list[str]) -> Profile | None:
    if not sample or LABELS.search(name):
        return None
    if sum(map(is_amount, sample)) * 2 >= len(sample):
        return profile_amounts(grid, column, sample)
    return profile_dates(grid, column) if sum(map(is_date, sample)) * 2 >= len(sample) else None


def _boolean(grid: Grid, column: str, name: str, sample: list[str]) -> Column | None:
    either = f"{TRUE}|{FALSE}"
    if sample and all(re.fullmatch(either, cell) for cell in sample):
        [(fits,)] = grid.sql(f"SELECT bool_and({matches(column, either)}) FROM {grid.only(column)}")
        return Column(name, "BOOLEAN", matches(column, TRUE)) if fits else None
    return None


def _why_text(grid: Grid, column: str, profile: Profile, choices: list[str]) -> str:
    """Return why the column must stay text, or "" if it can be converted."""
    if "code" in profile.counts:
        return f"a number would lose part of {grid.cite(column, profile.firsts['code'])}"
    if not profile.mostly_fits:
        return _misfits(grid, column, profile)
    if len(profile.proven) > 1:
        return "it mixes " + " with ".join(f"{c} ({grid.cite(column, profile.firsts[c])})" for c in profile.proven)
    if "either" in profile.counts and len(choices) != 1:
        example, conventions = grid.cite(column, profile.firsts["either"]), " or ".join(profile.conversions)
        return f"{example} is ambiguous ({conventions}), and the file does not settle it. Ask which; {profile.hint}"
    return ""


def _misfits(grid: Grid, column: str, profile: Profile) -> str:
    first, count = profile.firsts["other"], profile.counts["other"]
    reason = f"{count} cell(s) are no {profile.kind} like the others, such as {grid.cite(column, first)}"
    if grid.sql(f"SELECT 1 FROM cells WHERE excluded AND n IN ({first - 1}, {first - 2})"):
        return f"{reason} (if a second table starts there, attach it as a sheet or file of its own)"
    return reason


def _remarks(grid: Grid, column: str, profile: Profile, name: str, sample: list[str]) -> list[str]:
    remarks = list(profile.notes)
    if missing := profile.counts.get("missing"):
        remarks.append(f"has NULL for {missing} cell(s) such as {grid.cite(column, profile.firsts['missing'])}")
    if DATE_NAMES.search(name) and all(re.fullmatch(rf"{NATIVE}?[2-5]\d{{4}}([.,]\d+)?", cell) for cell in sample):
        remarks.append(f"may hold spreadsheet day numbers; if so, its dates are DATE '1899-12-30' + floor({name})::INT")
    return remarks
