"""Fills in the name of a group that is written only in its first row, as reports and pivot tables have it."""

from .grid import Grid
from .sheet import NATIVE, some

LEVELS = 3
SAMPLE = 500
IF_WRONG = "If a blank meant none, only the first row with each value had it."


def fill_groups(grid: Grid, names: dict[str, str]) -> list[str]:
    """Fill down the leading columns that name groups, and return warnings on those and on any that only may."""
    total, filled = grid.counts()
    counts = dict(zip(grid.columns, filled, strict=True))
    full = next((at for at, column in enumerate(names) if counts[column] >= 0.9 * total), 0)
    levels: list[str] = []
    warnings = []
    for column in list(names)[: min(full, LEVELS)]:
        rows = grid.sql(f"SELECT {column}, {levels[-1] if levels else 'NULL'} FROM body LIMIT {SAMPLE}")
        if not rows[0][0] or any(outer and not cell for cell, outer in rows):
            break
        if not _names_groups(rows):
            warnings.append(
                f"{names[column]} is NULL in {total - counts[column]} row(s), which may belong to the value above them."
            )
            break
        levels.append(column)
    for column in levels:
        grid.sql(f"""
            UPDATE raw SET {column} = above FROM (
                SELECT rowid AS place, last_value({column} IGNORE NULLS) OVER (ORDER BY rowid) AS above
                FROM raw WHERE NOT excluded
            ) WHERE rowid = place AND {column} IS NULL""")
    if levels:
        listed = some([f"{names[column]} ({total - counts[column]} cell(s))" for column in levels])
        warnings.insert(0, f"Filled down, as each group seems to be named only in its first row: {listed}. {IF_WRONG}")
    return warnings


def _names_groups(rows: list[tuple[str | None, str | None]]) -> bool:
    """Whether several names head their rows, and none comes twice. Each cell comes with that of the outer group."""
    seen, group = [], None
    for cell, outer in rows:
        group = outer or group
        if cell:
            seen.append((group, cell))
    amounts = any(cell.startswith(NATIVE) for _, cell in seen)
    blank = len(rows) - len(seen)
    return len(set(seen)) == len(seen) > 1 and blank > 1 and blank * 3 >= len(rows) and not amounts
