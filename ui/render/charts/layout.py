"""Where each part of a chart goes, in pixels, for a given width.

From the top: the title, the legend, the name of the vertical axis, the plot, and the name of the horizontal axis.
Each gets the height that its text needs, so nothing covers anything else.
"""

import math
from dataclasses import dataclass

from vitrina.ui.render.charts import axes, labels
from vitrina.ui.render.charts.axes import GAP, Axis
from vitrina.ui.render.charts.data import Data
from vitrina.ui.render.charts.labels import FONT, LINE

# The server cannot know the screen, so it lays a chart out for a column of Compare, a phone and a desktop. The browser
# picks the widest that fits, and stretches its plot. app.css and export.css repeat these numbers.
WIDTHS = COLUMN, PHONE, DESKTOP = 190, 290, 560
PLOT_HEIGHT = 200
TITLE_FONT, TITLE_LINE = 14, 19
SWATCH = 24  # the width of a series' sample in the legend
BAR_SHARE = 0.76  # of the space for a category, how much its bars take
THINNEST_BAR, BAR_IN_A_ROW, THICKEST_BAR = 6, 10, 56
MOST_LINES = 4
LONGEST_TURNED, WIDEST_SAMPLED = 110, 90  # for names under a plot
MOST_NAMED_IN_A_SEQUENCE = 62
TALL_PLOT = 420


@dataclass(frozen=True)
class Text:
    text: str
    left: float
    top: float


@dataclass(frozen=True)
class Layout:
    """If it is `sideways`, the categories run down the side and the values across."""

    width: int
    height: int
    sideways: bool
    title: Text
    legend: list[Text]
    down_name: Text
    across_name: str
    down: Axis
    across: Axis
    labels_on_top: bool  # a tall plot repeats its numbers there
    left: int  # the plot's four margins
    right: int
    top: int
    bottom: int


def lay_out(data: Data, width: int) -> Layout:
    chart = data.chart
    down = axes.numbers(data.extent, 6)
    left = down.widest + GAP + 2
    across = _x_axis(data, left, width)
    sideways, plot_height = across is None, PLOT_HEIGHT
    if across is None:
        down = axes.categories(labels.distinct(data.names, width * 0.48, MOST_LINES), len(data.x))
        left = down.widest + GAP + 2
        across = axes.numbers_across(data.extent, left, width)
        row = max(max(down.tallest, LINE) + 6, math.ceil(data.bars_in_a_group * BAR_IN_A_ROW / BAR_SHARE))
        plot_height = row * len(data.x)
    names = (chart.x_label, chart.y_label) if sideways else (chart.y_label, chart.x_label)
    down_name, across_name = (labels.wrapped(name, width, 3) for name in names)

    title = labels.wrapped(chart.title, width * FONT / TITLE_FONT / 1.08, MOST_LINES)  # bold is wider
    top = labels.height(title) // LINE * TITLE_LINE + GAP if title else 0
    legend, top = _legend(list(data.series), width, top)
    labels_on_top = sideways and plot_height > TALL_PLOT
    above = labels.height(down_name) + (LINE + GAP if labels_on_top else GAP + 4)
    below = GAP + (across.widest if across.turned else across.tallest) + GAP + labels.height(across_name)
    within_plot = across.turned or (across.kind == "category" and len(across.labels) == len(data.x))
    overhang = 0 if within_plot else across.widest / 2
    return Layout(
        width=width,
        height=top + above + plot_height + math.ceil(below),
        sideways=sideways,
        title=Text(title, 0, 0),
        legend=legend,
        down_name=Text(down_name, 0, top),
        across_name=across_name,
        down=down,
        across=across,
        labels_on_top=labels_on_top,
        left=math.ceil(max(left, overhang)),
        right=math.ceil(max(GAP, overhang)),
        top=top + above,
        bottom=math.ceil(below),
    )


def _x_axis(data: Data, left: float, width: int) -> Axis | None:
    """The chart's x along the bottom, or None if it has to go down the side."""
    if data.kind == "value":
        years = all(isinstance(value, int) and 0 <= value < 10_000 for value in data.x)
        return axes.numbers_across(data.x, left, width, years)
    if data.kind == "time":
        return axes.times(data.x, width - left - 3 * GAP)
    total = len(data.names)
    slot = max(width - left - GAP, 1) / max(total, 1)
    # Lines, and stacks such as the Inspector's steps, read from left to right. So does a long run of days.
    upright = data.chart.style == "line" or data.stacked or (total > MOST_NAMED_IN_A_SEQUENCE and data.is_sequence)
    bars_fit = slot * BAR_SHARE >= THINNEST_BAR * data.bars_in_a_group
    if (bars_fit or upright) and slot > LINE and all(_fits(name, slot - GAP) for name in data.names):
        return axes.categories([labels.wrapped(name, slot - GAP, 2) for name in data.names], total)
    if not upright:
        return None
    every = math.ceil(LINE / slot)
    if every <= 2:
        lines = min(int(every * slot // LINE), MOST_LINES)
        return axes.categories(labels.distinct(data.names[::every], LONGEST_TURNED, lines), total, every, turned=True)
    room = min(max(map(labels.width, data.names)) + 1, WIDEST_SAMPLED)
    slot = (width - max(left, room / 2) - max(GAP, room / 2)) / total
    every = math.ceil((room + 2 * GAP) / slot)
    return axes.categories(labels.distinct(data.names[::every], room, 3), total, every)


def _fits(name: str, room: float) -> bool:
    """Whether a name fits on two lines, with no word broken. A date, whose hyphens would confuse, gets one."""
    if name[:4].isdigit() and " " not in name:
        return labels.width(name) <= room
    return labels.widest_word(name) <= room and labels.height(labels.wrapped(name, room, 3)) <= 2 * LINE


def _legend(names: list[str], width: int, top: int) -> tuple[list[Text], int]:
    """An entry for each series, in rows that start at `top`, and where they end. A lone series needs none."""
    if len(names) < 2:
        return [], top
    entries, left, bottom = [], 0, top
    for text in labels.distinct(names, width - SWATCH - GAP, 3):
        size = SWATCH + GAP + math.ceil(labels.width(text))
        if left and left + size > width:
            left, top = 0, bottom
        entries.append(Text(text, left, top))
        left += size + GAP
        bottom = max(bottom, top + max(labels.height(text), LINE) + 4)
    return entries, bottom + 4
