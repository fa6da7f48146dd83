"""Dates as people write them: 2026-03-04, 4/3/26, 3/4/2026 9:05 PM, 4 de marzo de 2026."""

import re
import unicodedata
from datetime import date

from . import literal
from .conventions import Profile, matches, tally
from .grid import Grid

DAY_FIRST, MONTH_FIRST = "day first", "month first"

MONTHS = (  # English, Spanish, Catalan, French, German, Portuguese and Italian, without accents
    "january enero gener janvier januar janeiro gennaio",
    "february febrero febrer fevrier februar fevereiro febbraio",
    "march marzo marc mars marz marco",
    "april abril avril aprile",
    "may mayo maig mai maio maggio",
    "june junio juny juin juni junho giugno",
    "july julio juliol juillet juli julho luglio",
    "august agosto agost aout",
    "september septiembre setiembre setembre septembre setembro settembre",
    "october octubre octobre oktober outubro ottobre",
    "november noviembre novembre novembro",
    "december diciembre desembre decembre dezember dezembro dicembre",
)
FILLERS = re.compile(r"\b(de|del|d|of|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?)\b|(?<=\d)(st|nd|rd|th)\b")
NUMERIC = re.compile(r"(\d{4}|\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d?)")
ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?"
ZONE = r":\d\d(?:\.\d+)? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)"
CLOCKS = ["%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M:%S%p", "%I:%M%p"]
MAX_DAYS = 100_000
LAST_YEAR = date.today().year + 20  # What a two-digit year can mean at the latest.


def is_date(cell: str) -> bool:
    return any(parse_day(re.sub(r"[ T,]+\d\d?:\d\d.*", "", cell)))


def parse_day(text: str) -> tuple[date | None, date | None]:
    """Return the date read day first, and read month first. The two are equal if the text is not ambiguous."""
    if numeric := NUMERIC.fullmatch(text):
        first, mark, second, third = numeric.groups()
        if len(first) == 4:
            return _date(first, int(second), third), _date(first, int(second), third)
        if mark == "." and len(text) < 8:  # a version, such as 1.2.10
            return None, None
        return _date(third, int(second), first), _date(third, int(first), second)
    plain = unicodedata.normalize("NFKD", text.lower().replace("’", " ")).encode("ascii", "ignore").decode()
    plain = FILLERS.sub(" ", plain)
    words, figures = re.findall("[a-z]+", plain), re.findall(r"\d+", plain)
    if len(words) != 1 or len(words[0]) < 3 or len(figures) != 2:
        return None, None
    months = [at for at, names in enumerate(MONTHS, 1) if f" {words[0]}" in f" {names}"]
    day, year = reversed(figures) if len(figures[0]) == 4 else figures
    found = _date(year, months[0], day) if len(months) == 1 else None
    return found, found


def _date(year: str, month: int, day: str) -> date | None:
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    try:
        return date(int(year) if len(year) == 4 else LAST_YEAR - (LAST_YEAR - int(year)) % 100, month, int(day))
    except ValueError:
        return None


def profile_dates(grid: Grid, column: str) -> Profile:
    """Profile a column as dates. DuckDB parses ISO ones; Python parses each distinct other day, as they are few."""
    zoned = matches(column, rf"\d{{4}}-\d\d-\d\d[T ]\d\d(?::\d\d)?{ZONE}")
    cells = grid.only(column)
    [(timed, zones)] = grid.sql(f"SELECT count(*), bool_or({zoned}) FROM {cells} WHERE contains({column}, ':')")
    kind = "TIMESTAMP" if timed else "DATE"
    notes = []
    if zones:
        seconds = f"regexp_replace({column}, '^(.{{16}}) ?([Z+-]|UTC)', '\\1:00\\2')"
        sql = [f"CASE WHEN {zoned} THEN timezone('UTC', TRY_CAST({seconds} AS TIMESTAMPTZ)) END"] * 2
        notes.append("is converted to UTC")
    else:
        iso, colon = matches(column, ISO), f"strpos({column}, ':')"
        day = f"if({colon} > 3, rtrim(left({column}, {colon} - 3), ' T,'), {column})" if timed else column
        not_iso = f"NOT {iso} AND strlen({column}) < 60"
        texts = grid.sql(f"SELECT DISTINCT {day} FROM {cells} WHERE {not_iso} LIMIT {MAX_DAYS}")
        days = {text: found for (text,) in texts if any(found := parse_day(text))}
        sql = [f"CASE WHEN {iso} THEN TRY_CAST({column} AS {kind}) END"] * 2
        if days:
            time = f"replace(replace(upper(ltrim(substr({column}, {colon} - 2), 'T')), ' ', ''), '.M.', 'M')"
            clock = f" + if({colon} > 3, try_strptime({time}, {CLOCKS})::TIME, TIME '00:00')" if timed else ""
            lookups = _lookups(grid, day, days)
            sql = [f"CASE WHEN {iso} THEN TRY_CAST({column} AS {kind}) ELSE {other}{clock} END" for other in lookups]
        if any(not re.search(r"\d{4}", text) for text in days):
            notes.append(f"has two-digit years, taken as {LAST_YEAR - 99} to {LAST_YEAR}")
    whens = f"""WHEN a = b THEN 'same' WHEN a != b THEN 'either'
        WHEN a IS NOT NULL THEN '{DAY_FIRST}' WHEN b IS NOT NULL THEN '{MONTH_FIRST}'"""
    counts, firsts = tally(grid, column, whens, f"(SELECT n, {column}, {sql[0]} AS a, {sql[1]} AS b FROM {cells})")
    conversions = {DAY_FIRST: (kind, sql[0]), MONTH_FIRST: (kind, sql[1])}
    return Profile("date", conversions, counts, firsts, "convert with strptime({name}, FORMAT)", notes)


def _lookups(grid: Grid, day: str, days: dict[str, tuple[date | None, date | None]]) -> list[str]:
    """Build SQL that finds `day` in `days`, for each convention. An enum is a lookup that keeps the rows' order."""
    [(count,)] = grid.sql("SELECT count(*) FROM duckdb_types() WHERE NOT internal")
    keys = literal("\x1f".join(days))
    grid.sql(f"CREATE TYPE days{count} AS ENUM (SELECT unnest(string_split({keys}, chr(31))))")
    place = f"enum_code(TRY_CAST({day} AS days{count}))::BIGINT + 1"
    lists = (",".join(str(found or "NULL") for found in reading) for reading in zip(*days.values(), strict=True))
    return [f"('[{listed}]'::DATE[])[{place}]" for listed in lists]
