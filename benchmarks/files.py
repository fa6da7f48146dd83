"""Invented files to attach. Each function returns the bytes, and a text that the right tool result must hold."""

from datetime import date, datetime, timedelta

from benchmarks.content import VOCABULARY, phrase, sentence
from tests.tools.made_files import pdf


def sales(random, megabytes):
    """The text is the row count."""

    def row(number):
        day = date(2024, 1, 1) + timedelta(random.randrange(900))
        amounts = f"{random.randint(1, 40)},{random.uniform(1, 900):.2f}"
        note = f"{phrase(random, 2)}, {phrase(random, 2)}"
        return f'{number + 1},{day},{random.choice(VOCABULARY[19:40])},{amounts},"{note}"\n'

    lines = _lines(row, megabytes)
    return b"id,day,region,units,price,note\n" + b"".join(lines), str(len(lines))


def report(random, pages):
    """One page near the end tells of a zeppelin."""
    texts = ["\n".join(sentence(random) for _ in range(45)) for _ in range(pages)]
    texts[-2] += "\nThe zeppelin was moored at Kestrel Point."
    return pdf(*texts), "Kestrel Point"


def log(random, megabytes):
    """The text is the count of errors."""

    def line(number):
        at = datetime(2026, 3, 1) + timedelta(seconds=number // 7)
        level = "ERROR" if random.random() < 0.01 else random.choice(["INFO", "INFO", "DEBUG", "WARN"])
        return f"{at} {level} worker-{random.randrange(16)} {phrase(random, 6)} took={random.randrange(3000)}ms\n"

    data = b"".join(_lines(line, megabytes))
    return data, str(data.count(b" ERROR "))


def _lines(make, megabytes):
    """Just short of the size, so that a file at a limit is still accepted."""
    lines, left = [], megabytes * 1_000_000 - 1000
    while left > 0:
        lines.append(make(len(lines)).encode())
        left -= len(lines[-1])
    return lines
