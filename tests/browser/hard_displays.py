"""A user's tool file with charts that are hard to label, and text that is hard to carry."""

from datetime import date, timedelta

from vitrina import Chart, Code, Figure, File, Output, Table, tool
from vitrina.agent.displays import Note

REGIONS = [
    *("Andalucía", "Aragón", "Principado de Asturias", "Illes Balears", "Canarias", "Cantabria", "Castilla y León"),
    *("Castilla-La Mancha", "Cataluña", "Comunitat Valenciana", "Extremadura", "Galicia", "Comunidad de Madrid"),
    *("Región de Murcia", "Comunidad Foral de Navarra", "País Vasco", "La Rioja"),
]
LONG = [f"Department of Regional Development and Housing, {side} office" for side in ("north", "south", "east", "west")]
CJK = [
    "北海道札幌市中央区役所市民部戸籍住民課",
    "東京都",
    "서울특별시 강남구",
    "WWW MMM WMWMWMWM",
    "Южно-Сахалинск",
    "القاهرة الكبرى",
]
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
DAYS = [str(date(2026, 1, 1) + timedelta(days)) for days in range(200)]


def chart(style, x, names=("Amount",), scale=1000, shift=0, title=""):
    series = {
        name: [((at * 7 + number * 5) % 17 + 1 + shift) * scale for at in range(len(x))]
        for number, name in enumerate(names)
    }
    return Chart(style, x, series, title, "Group", names[0] if len(names) == 1 else "")


CHARTS = {
    "regions": chart("bar", REGIONS, title="Sales by region"),
    "long names": chart(
        "bar", LONG, LONG[:3], title="A title that is far too long for a single line of a phone's screen"
    ),
    "other scripts": chart("bar", CJK, shift=-9),
    "ten series": chart("bar", ["North", "South", "East"], REGIONS[:10]),
    "many groups": chart("bar", [f"Shop {number}" for number in range(64)], scale=1e11),
    "months": chart("bar", MONTHS, ["2025", "2026"], scale=1e-9, shift=-5),
    "one point": chart("line", [2026], scale=1e21),
    "ten lines": chart("line", DAYS[::20], REGIONS[:10]),
    "named line": chart("line", REGIONS),
    "long line": chart("line", [f"Week {number} of the trial" for number in range(120)], ["Up", "Down"]),
    "daily bars": chart("bar", DAYS),
    "dots": chart("scatter", LONG, ["Before", "After"], shift=10**6),
    "scatter": chart("scatter", [number * 123_456.7 for number in range(-5, 20)], REGIONS[:3], scale=0.001),
}
AWKWARD = {
    "spaces": "  indented\n   \n\tlast  ",
    "breaks": "\n\r\none\r\ntwo\rthree\n\n",
    "marks": "\ufeffa\0b 🙂 100% %20 %zz + &amp; \u00a0\u2028",
    "blank": "   ",
}
ARABIC = "مرحبا بالعالم!"


@tool
def hard_charts() -> Output:
    """Draw them all."""
    return Output("drawn", *CHARTS.values())


@tool
def awkward_text() -> Output:
    """Offer each text as a file and as code."""
    files = [File(name, text) for name, text in AWKWARD.items()]
    return Output(
        "shown", *files, *(Code(text, language) for text in AWKWARD.values() for language in ("", "python", "diff"))
    )


@tool
def right_to_left() -> Output:
    """Show Arabic in each display."""
    tables = Table([ARABIC, "n"], [[ARABIC, -5]], ARABIC), Table(["Name"], [[ARABIC]])
    return Output("shown", Figure(ARABIC, "-5", ARABIC), Note(ARABIC), *tables)


@tool
def echo(text: str) -> str:
    """Return the text."""
    return text
