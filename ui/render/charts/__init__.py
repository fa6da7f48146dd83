"""A chart as an ECharts option for the page, and as SVG for exports, which run no scripts.

`layout.py` decides where everything goes, and both of them draw what it decided.
"""

from vitrina.ui.render.charts.echarts import option_and_heights
from vitrina.ui.render.charts.picture import svg

__all__ = ["option_and_heights", "svg"]
