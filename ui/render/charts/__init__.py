"""A chart as an ECharts option for the page, and as SVG for exports, which run no scripts.

`layout.py` decides where everything goes, and both of them draw what it decided.
"""

from vitrina.ui.render.charts.echarts import echarts_option
from vitrina.ui.render.charts.picture import svg

__all__ = ["echarts_option", "svg"]
