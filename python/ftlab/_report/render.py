"""A chart as SVG and PDF."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree import ElementTree

import altair as alt

from ftlab._report import theme
from ftlab._report.convert import converted

_SVG = "http://www.w3.org/2000/svg"
# Parts a mark's description into its series and the rest.
TIP = "\u2003"
# A hundredth of a pixel is enough, and keeps the file small.
_GEOMETRY = {"d", "transform", "x2", "y2"}
_LONG_DECIMAL = re.compile(r"(\.\d\d)\d+")
# How many pixels wider a letter of DejaVu Sans can be than one of Liberation Sans.
_GROWTH = 1.3


class Drawing(NamedTuple):
    svg: str
    pdf: bytes
    width: float


def draw(charts: Sequence[alt.TopLevelMixin]) -> Iterator[Drawing]:
    specs = [{**chart.to_dict(validate=False), "config": theme.CONFIG} for chart in charts]
    for svg, pdf in converted(specs):
        root = ElementTree.fromstring(svg)
        width = float(root.attrib["width"])
        _widen(root)
        yield Drawing(_with_tooltips(root), pdf, width)


def _widen(root: ElementTree.Element) -> None:
    """Leaves room for the labels at each side to grow, where a browser has only a wider font."""
    letters = {"start": 0.0, "middle": 0.0, "end": 0.0}
    for text in root.iter(f"{{{_SVG}}}text"):
        anchor = text.get("text-anchor", "start")
        letters[anchor] = max(letters[anchor], *map(len, [*text.itertext(), ""]))
    # Only a short label, such as a tick's, is centred near an edge.
    centred = min(letters["middle"], 16) / 2
    left, right = (round(_GROWTH * max(letters[side], centred)) for side in ("end", "start"))
    width = float(root.attrib["width"]) + left + right
    root.set("width", f"{width:g}")
    root.set("viewBox", f"{-left} 0 {width:g} {root.attrib['height']}")


def _with_tooltips(root: ElementTree.Element) -> str:
    """Turns marks' descriptions into titles, which a browser shows, and drops Vega's own."""
    for element in list(root.iter()):
        element.tag = element.tag.removeprefix(f"{{{_SVG}}}")
        series, is_ours, rest = element.get("aria-label", "").partition(TIP)
        for name in ("aria-label", "aria-roledescription", "aria-hidden", "role", "pointer-events"):
            element.attrib.pop(name, None)
        for name in element.attrib.keys() & _GEOMETRY:
            element.set(name, _LONG_DECIMAL.sub(r"\1", element.attrib[name]))
        if is_ours:
            element.set("data-series", series)
            tip = ElementTree.SubElement(element, "title")
            tip.text = ": ".join(filter(None, [series, rest]))
    root.set("xmlns", _SVG)
    return ElementTree.tostring(root, encoding="unicode")
