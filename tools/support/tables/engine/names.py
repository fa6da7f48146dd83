"""Names for tables and columns that SQL accepts without quotes."""

import re
import unicodedata
from collections.abc import Container
from itertools import chain, count

from . import Connection

GENERIC_SHEET = re.compile(r"(?i)(sheet|hoja|full|feuil|tabelle|foglio|planilha|folha) ?\d*")
LENGTH = 60


def keywords(connection: Connection) -> set[str]:
    sql = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')"
    return {word for (word,) in connection.execute(sql).fetchall()}


def sql_name(label: str, reserved: set[str]) -> str:
    """Make a lower-case name with underscores, which may be empty. Accents stay: "año" and "ano" are different."""
    text = unicodedata.normalize("NFKC", label).lower().replace("%", " pct ")
    words = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in text).split()
    name = "_".join(words)[:LENGTH]
    if name[:1].isdigit():
        return f"_{name}"
    return f"{name}_" if name in reserved else name


def first_free(taken: Container[str], *choices: str) -> str:
    numbered = (f"{choices[-1]}_{number}" for number in count(2))
    return next(name for name in chain(choices, numbered) if name not in taken)
