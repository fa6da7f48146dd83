"""Invented text for the scripted model to say. Given the same seeded `Random`, each function gives the same text."""

from itertools import count

SENTENCE = "The **rate** moved a little this week, and `volume` stayed near its usual level. "
WORDS = """the of and a to in is was for with on by from that each about after between under harbour orchard ledger
invoice railway season granite lantern meadow courier pension archive turbine harvest deposit voyage council margin
forecast shipment tenant glacier recipe bridge census library furnace rose fell doubled settled arrived measured
delayed repaired counted borrowed steady narrow early northern costly quiet annual fragile café señal größe"""
VOCABULARY = WORDS.split()


def plain_prose(words):
    """One paragraph over and over: what the race has every app show."""
    paragraph = SENTENCE * 4 + "\n\n- one point\n- another point\n\n"
    return paragraph * max(1, words // len(paragraph.split()))


def phrase(random, words):
    return " ".join(random.choices(VOCABULARY, k=words))


def sentence(random):
    marked = random.choice(["{}", "{}", "**{}**", "*{}*", "`{}`", "({})", "{},"]).format(phrase(random, 2))
    figure = random.choice(["", "", f" {random.uniform(0, 9000):,.2f}", f" {random.randrange(100)}%"])
    return f"{phrase(random, random.randint(2, 9)).capitalize()} {marked}{figure} {phrase(random, 3)}."


def prose(random, words):
    """Paragraphs, with headings, short lists and quotations among them."""

    def block(_):
        said = [sentence(random) for _ in range(random.randint(2, 5))]
        paragraph, listed = " ".join(said), "\n".join(f"- {each}" for each in said)
        return random.choice([paragraph] * 3 + [listed, f"> {said[0]}", f"### {phrase(random, 3)}\n\n{paragraph}"])

    return _filled(block, words, "\n\n") + "\n\n"


def code_block(random, words):
    def function(number):
        name, first, second = random.sample(VOCABULARY[19:], 3)
        return (
            f"def {name}_{number}({first}, {second}={random.randrange(99)}):\n"
            f"    # {phrase(random, random.randint(3, 8))}\n"
            f"    if {first} {random.choice(['<', '>=', '=='])} {second}:\n"
            f'        return "{phrase(random, 2)}"\n'
            f"    return [item * {random.random():.3f} for item in {first}]\n"
        )

    body = _filled(function, words, "\n")
    return f"\n\n```python\n{body}```\n\n"


def table(random, words):
    def row(number):
        return f"| {number} | {phrase(random, 2)} | {random.uniform(0, 1e5):,.2f} | **{phrase(random, 1)}** |"

    return "\n\n| No. | Item | Amount | State |\n|---|---|--:|---|\n" + _filled(row, words, "\n") + "\n\n"


def numbered_list(random, words):
    return "\n\n" + _filled(lambda number: f"{number}. {sentence(random)}", words, "\n") + "\n\n"


def _filled(make, words, separator):
    pieces = []
    for number in count(1):
        pieces.append(make(number))
        words -= len(pieces[-1].split())
        if words <= 0:
            break
    return separator.join(pieces)
