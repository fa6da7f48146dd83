"""Normalises words for the search index, so that accents, case, plurals and punctuation do not matter."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

# Stop words. Those that carry meaning in one of the other two languages, such as "son", "sin" and "mes", are left out.
COMMON = {
    "english": "the of and to in is are was be it that this for on with at by from or an if as do does can how what "
    "when where which who why i my me we our you your s t",
    "spanish": "el la los las de del y en que un una es por para con se su sus al lo como cual cuando donde cuanto "
    "cuantos cuantas mi puedo a o",
    "catalan": "el la els les de del dels i en que un una es per amb al als com quan quin quina quant quants quantes "
    "hi ha puc meu meva l d a o",
}
STOP_WORDS = {language: frozenset(words.split()) for language, words in COMMON.items()}
ANY_STOP_WORD = frozenset().union(*STOP_WORDS.values())

# Singular and plural endings. Stemmers miss many of these, such as lápiz and lápices, or beca and beques.
ENDINGS = (
    *(("", "s"), ("", "es"), ("y", "ies"), ("f", "ves"), ("fe", "ves"), ("man", "men"), ("child", "children")),
    *(("z", "ces"), ("a", "es"), ("ca", "ques"), ("ga", "gues"), ("ja", "ges"), ("ua", "ues"), ("s", "ssos")),
    *((end, end + "ns") for end in "aeiou"),
    *((end, end + "os") for end in ("s", "x", "c", "st", "xt")),
)

UNSEEN = re.compile("[\u0300-\u036f\u00ad\u00b7\u200b-\u200f\u2060\ufeff]")  # Accents, Catalan's l·l, soft hyphens
UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]+")  # Chinese and Japanese
RAISED = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
WORD = re.compile(r"[^\W_]+")
COMPOUND = re.compile(r"(?<![^\W_])[^\W_]++(?:[-‐.,'’][^\W_]++)+")


def words(text: str) -> list[str]:
    """Split text into lower-case words without accents. "E-mail" gives "e", "mail" and "email"."""
    text = RAISED.sub(r"-\g<0>", text)  # So "cells¹²" is found by "cells", and "m²" by "m2".
    text = UNSEEN.sub("", unicodedata.normalize("NFKD", text).casefold()).replace("ł", "l").replace("ø", "o")
    text = UNSPACED.sub(lambda run: f" {' '.join(run[0][at : at + 2] for at in range(len(run[0])))} ", text)
    return WORD.findall(text) + ["".join(WORD.findall(compound)) for compound in COMPOUND.findall(text)]


def language(some: list[str]) -> str:
    """Guess the language, as the one whose stop words occur most often."""
    counts = Counter(some)
    return max(STOP_WORDS, key=lambda name: sum(counts[word] for word in STOP_WORDS[name]))


def stems(some: list[str], language: str) -> list[str]:
    """Return the words' stems, prefixed with their language so that they never match another language's."""
    return [_stem(word, language) for word in some]


@lru_cache(maxsize=20_000)
def _stem(word: str, language: str) -> str:
    import snowballstemmer

    return f"{language[:2]}{snowballstemmer.stemmer(language).stemWord(word)}"  # A stemmer is not thread-safe.


def forms(word: str) -> list[str]:
    """Return the word, and what its singular or plural could be."""
    swaps = [*ENDINGS, *((plural, singular) for singular, plural in ENDINGS)]
    others = {word.removesuffix(old) + new for old, new in swaps if word.endswith(old)}
    return [word, *sorted(other for other in others - ANY_STOP_WORD if min(len(word), len(other)) > 2)]
