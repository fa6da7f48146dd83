"""Putting a chart on the page, at the height that it needs for the width that it gets."""

import streamlit as st

from vitrina.agent.displays import Chart
from vitrina.ui.render import html
from vitrina.ui.render.charts.echarts import option_and_heights
from vitrina.ui.web.widgets import show

TALLER_THAN = {"v-long": 700, "v-endless": 2500}  # a long chart has no full screen, and an endless one scrolls


def show_chart(chart: Chart, key: str, stacked: bool = False) -> None:
    """Streamlit takes one height, and only the browser knows the width. So app.css sizes a spacer, under the chart."""
    option, (column, phone, desktop) = option_and_heights(chart, stacked)
    heights = f"--column: {column}px; --phone: {phone}px; --desktop: {desktop}px"
    classes = " ".join(["v-spacer", *(name for name, height in TALLER_THAN.items() if desktop > height)])
    with st.container(gap=None, key=f"chart-{key}"):
        show(html.tag("div", classes, style=heights))
        st.echarts_chart(option, height="stretch", renderer="svg")
