"""The words that name a total or another statistic of a table's rows. The patterns suit both Python and DuckDB."""

import re
from functools import lru_cache

# These are also names and everyday words (Total, Sum 41, Media, Max), so a label alone decides little.
SUMS = (
    r"(?:sub|sous|del)?-?tota(?:l|ls|le|les|li|lt|al|ux|is)|sum|sums|suma|sumas|summa|somme|soma|somma|overall"
    r"|[a-zäöüß]*summen?|gesamt[a-zäöüß]*|insgesamt|ergebnis|result|resultado|resultat|résultat|risultato"
    r"|eindtotaal|i alt|yhteensä|kokku|kopā|iš viso|razem|ogółem|łącznie|celkem|součet|spolu|összesen|ukupno"
    r"|skupaj|toplam|jumlah|(?:carried|brought) forward|übertrag"
    r"|tổng|итого|итог|всего|сумма|разом|всього|усього|общо|укупно|σύνολο|συνολο|المجموع|الإجمالي|مجموع|جمع|סה.?כ|कुल"
)
UNSPACED_SUMS = "合計|合计|小計|小计|総計|總計|总计|합계|소계|총계|รวม"
MEANS = (
    "average|averages|avg|mean|promedio|media|média|mitjana|moyenne|durchschnitt|mittelwert|gemiddelde|średnia"
    "|průměr|medel|keskiarvo|ortalama|среднее|平均|평균|ø"
)
OTHER_STATISTICS = (
    r"m[aáà]x(?:im(?:um|[oa])?)?|m[ií]n(?:im(?:um|[oa])?)?|highest|lowest|mediana?|count|recuento|anzahl"
    r"|st(?:d|andard)?\.? ?dev(?:iation)?"
)
QUALIFIERS = "grand|gran|sub|general|geral|général|generale|final|genel|общий|total"
EDGE = r"[ :;,.()\[\]*=/_-]"

LABEL = rf"(?i)(?:^|{EDGE})(?:{SUMS}|{MEANS}|{OTHER_STATISTICS})(?:$|{EDGE})|{UNSPACED_SUMS}"
LONGEST = 60

_SUM = re.compile(rf"(?i)(?:^|{EDGE})(?:{SUMS})(?:$|{EDGE})|{UNSPACED_SUMS}")
_MEAN = re.compile(rf"(?i)(?:^|{EDGE})(?:{MEANS})(?:$|{EDGE})")
_OTHER = re.compile(rf"(?i)(?:{OTHER_STATISTICS}){EDGE}*")
_ALONE = re.compile(
    rf"(?i){EDGE}*(?:(?:{QUALIFIERS}) )?(?:{SUMS}|{UNSPACED_SUMS}|{MEANS}|{OTHER_STATISTICS})"
    rf"(?: (?:{QUALIFIERS}))?{EDGE}*"
)
_ALL = re.compile(r"(?i)(?:all|tod[oa]s|tot(?:s|es)|alle|tous|toutes|tutt[ie]|both|amb[oa]s|ambdós|ensemble)(?: .*)?")


@lru_cache(1000)
def statistic(cell: str) -> str:
    """Return what the cell may name: "sum", "mean", "other", or "" for nothing of the kind."""
    if len(cell) > LONGEST:
        return ""
    if _SUM.search(cell):
        return "sum"
    if _MEAN.search(cell):
        return "mean"
    return "other" if _OTHER.fullmatch(cell) else ""


@lru_cache(1000)
def says_nothing_else(cell: str) -> bool:
    """Whether the cell is like "Grand total:", rather than like "Total North" or "Total Recall"."""
    return bool(_ALONE.fullmatch(cell))


def says_all(cell: str) -> bool:
    """Whether the cell is like "All regions" or "Both sexes"."""
    return bool(_ALL.fullmatch(cell))


@lru_cache(1000)
def is_filler(cell: str) -> bool:
    """Whether the cell is like the "All regions" or "-" that a total has where other rows have a name."""
    return says_all(cell) or not re.search(r"\w", cell)
