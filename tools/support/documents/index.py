"""A chat's search index: the passages of the sample and attached documents, in SQLite's full-text search."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path

from vitrina.tools.support import SAMPLES
from vitrina.tools.support.documents import extract, words
from vitrina.tools.support.documents.extract import Section

SAMPLE_DOCUMENTS = SAMPLES / "documents"
PASSAGE_CHARACTERS = 800
BREAKS = ("\n\n", ".\n", ". ", "\n", " ")
QUERY_WORDS = 40
SCHEMA = """
    CREATE VIRTUAL TABLE passages USING fts5(
        words, stems, file UNINDEXED, place UNINDEXED, text UNINDEXED, sample UNINDEXED, tokenize=ascii
    )
"""


def add(database: Path, name: str, sections: list[Section]) -> None:
    """Make a file's sections searchable, replacing any that it had."""
    with _index(database) as index:
        index.execute("DELETE FROM passages WHERE file = ? AND NOT sample", [name])
        index.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)", _rows(name, sections, sample=False))


def search(database: Path, query: str, limit: int, samples: bool) -> list[tuple[str, str, str]]:
    """Return the file, place and text of the best passages, ranked by BM25. The query must have at least one word.

    It searches either the samples or the attached documents, so that invented facts never mix with a person's own.
    """
    asked = list(dict.fromkeys(words.words(query)))
    asked = ([word for word in asked if word not in words.ANY_STOP_WORD] or asked)[:QUERY_WORDS]
    terms = [f'words:"{form}"' for word in asked for form in words.forms(word)]
    terms += [f'stems:"{stem}"' for language in words.STOP_WORDS for stem in words.stems(asked, language)]
    with _index(database) as index:
        rows = index.execute(
            "SELECT file, place, text FROM passages WHERE passages MATCH ? AND sample = ? "
            "ORDER BY bm25(passages) LIMIT ?",
            [" OR ".join(dict.fromkeys(terms)), samples, limit],
        )
        return rows.fetchall()


def files(database: Path, samples: bool) -> list[str]:
    """List either the samples or the attached documents."""
    with _index(database) as index:
        rows = index.execute("SELECT DISTINCT file FROM passages WHERE sample = ? ORDER BY file", [samples])
        return [file for (file,) in rows]


@contextmanager
def _index(database: Path) -> Iterator[sqlite3.Connection]:
    """Open a transaction on the chat's index. On first use, create the index and fill it with the samples."""
    with closing(sqlite3.connect(database, timeout=25)) as index, index:
        index.execute("BEGIN IMMEDIATE")
        if not index.execute("SELECT 1 FROM sqlite_master").fetchone():
            index.execute(SCHEMA)
            for file in sorted(SAMPLE_DOCUMENTS.glob("*.md")):
                rows = _rows(file.name, extract.sections(file)[0], sample=True)
                index.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)", rows)
        yield index


def _rows(name: str, sections: list[Section], sample: bool) -> Iterator[tuple[str | bool, ...]]:
    for section, following in pairwise([*sections, Section("")]):
        heading = words.words(section.heading)
        for number, (line, text) in enumerate(_passages(section.text), 1):
            if section.heading:  # A contract's heading may be a whole clause, too long for the citation to hold.
                text = re.sub(r"\A#+ .{0,100}\n+", "", text)
                if re.fullmatch(r"#+ .{0,100}", text) and following.heading.startswith(f"{section.heading} › "):
                    continue  # A heading alone: the sections below it carry its words.
            found = heading + words.words(text)
            position = f"line {line}" if section.verbatim else f"passage {number}"
            place = f"page {section.page}" if section.page else section.heading or position
            yield " ".join(found), " ".join(words.stems(found, words.language(found))), name, place, text, sample


def _passages(text: str) -> Iterator[tuple[int, str]]:
    """Yield passages, each with the line that it starts on. Cuts prefer a paragraph's end, then a sentence's."""
    start, line = 0, 1
    while start < len(text):
        end = start + PASSAGE_CHARACTERS
        if end < len(text):
            breaks = (text.rfind(mark, start + PASSAGE_CHARACTERS // 3, end) for mark in BREAKS)
            end = next((at + 1 for at in breaks if at >= 0), end)
        piece = text[start:end]
        if trimmed := piece.strip():
            yield line + piece[: piece.index(trimmed)].count("\n"), trimmed
        start, line = end, line + piece.count("\n")
