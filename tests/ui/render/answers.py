"""Random text like a model's Markdown, well formed or not. Each "W" in a pattern becomes a word that is used once."""

import re
from itertools import count

WORD = re.compile(r"q[a-j]+z")
INLINE = [
    *(
        "W",
        "W",
        "W W W",
        "W, W.",
        "W " * 40,
        "*W*",
        "**W**",
        "_W_",
        "__W__",
        "~~W~~",
        "W*W*W",
        "`W`",
        "`W|W`",
        "``W`W``",
    ),
    *(
        "$W$",
        "$ W $",
        "$5",
        "6$",
        "$W",
        "$W|W$",
        "$$W^2$$",
        r"\(W_{W}\)",
        r"\[W = W\]",
        r"$\frac{W}{W}$",
        r"$\text{W W}$",
    ),
    *(r"\(W % W\)", r"\(\phantom{W}\)", r"\(\href{W}{W}\)", r"\(\sqrt[W]{W}\)", r"$W\label{W}$", r"$\mathbf{W}$"),
    *("[W](https://a.example)", '[W](https://a.example "W")', "[W](W)", "[W][W]", "[W][r]", "[r]", "[^W]", "[W]"),
    *('![W](https://a.example "W")', "![W](W)", "<https://a.example/W>", "https://a.example/W", "<W>", "<!-- W -->"),
    *("W<br>W", '<a href="W">', "&W;", r"C:\W\_W", "שלום W", "مرحبا", "这是W"),
    *(
        "*",
        "**",
        "_",
        "`",
        "$",
        "$$",
        "|",
        "\\",
        r"\|",
        r"\(",
        r"\)",
        r"\[",
        r"\]",
        "[",
        "]",
        "(",
        ")",
        "{",
        "}",
        "%",
        "#",
    ),
]
STARTS = [*[""] * 8, "- ", "* ", "1. ", "7) ", "- [x] ", "> ", "> - ", "# ", "### ", "  ", "   - ", "    ", "\t", "| "]
BLOCKS = [
    *[""] * 12,
    *("```", "```W W", "~~~ W", "```python\nW = W\n\nW\n```", "---", "===", "=", "-", "$$", "$$", r"\[", r"\]"),
    *("$$\nW\n- W\n$$", "\\[\nW\n\n=\n\nW^2\n\n\\]", "W: $$", "\\begin{align}", "W &= W \\\\", "\\end{align}"),
    *("| W | W |\n|---|:-:|", "|---|", "| W | W | W |", "W | W", "| W |\n|-|\n" + "| W |\n" * 26, "- W\n" * 26),
    *(
        "[r]: https://a.example/W",
        '[W]: https://a.example "W W"',
        "[W]: W",
        "[^W]: W",
        "[W]:\nW\n'W'",
        "> " * 110 + "W",
    ),
]


def answer(random):
    def line():
        if random.random() < 0.5:
            return random.choice(["", "", "", "", "  ", "> "]) + random.choice(BLOCKS)
        return random.choice(STARTS) + random.choice([" ", " ", "", " | "]).join(
            random.choices(INLINE, k=random.randint(1, 6))
        )

    numbers = count()
    text = "\n".join(line() for _ in range(random.randint(1, 30)))
    return re.sub("W", lambda _: "q" + "".join(chr(97 + int(digit)) for digit in str(next(numbers))) + "z", text)
