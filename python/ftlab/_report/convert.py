"""vl-convert, in a process of its own, since it ends the process where it lacks memory."""

import pickle
import signal
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

KINDS = ("pdf", "svg", "png")
# It imports no more than it needs, from where this process would.
_START = """
import sys; sys.path[:] = sys.argv[1:]
import pickle, re, vl_convert
specs, kind, inches = pickle.load(sys.stdin.buffer)
svgs = [vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]) for spec in specs]
"""
_FOR_A_PAGE = "made = [(svg, vl_convert.svg_to_pdf(svg)) for svg in svgs]"
# Vega draws in whole pixels, and vl-convert takes each for a point.
_FOR_A_PAPER = """
size = re.search(r'width="([0-9.]+)" height="([0-9.]+)"', svgs[0])
width, unit = inches * 72, "pt" * (kind == "svg")
height = width * float(size[2]) / float(size[1])
svg = svgs[0].replace(size[0], f'width="{width:g}{unit}" height="{height:g}{unit}"', 1)
made = svg.encode()
if kind != "svg":
    made = vl_convert.svg_to_pdf(svg) if kind == "pdf" else vl_convert.svg_to_png(svg, ppi=600)
"""
_END = "pickle.dump(made, sys.stdout.buffer)"


def converted(specs: Sequence[dict[str, Any]]) -> list[tuple[str, bytes]]:
    """Each Vega-Lite chart as SVG and PDF."""
    return list(_made(_FOR_A_PAGE, specs)) if specs else []


def figure(spec: dict[str, Any], kind: str, inches: float) -> bytes:
    """One chart as a file of one of the `KINDS`, of exactly that width."""
    return bytes(_made(_FOR_A_PAPER, [spec], kind, inches))


def _made(work: str, specs: Sequence[dict[str, Any]], kind: str = "", inches: float = 0) -> Any:
    command = [sys.executable, "-c", "\n".join([_START, work, _END]), *map(str, sys.path)]
    given = pickle.dumps((specs, kind, inches))
    done = subprocess.run(command, input=given, capture_output=True, check=False)
    if done.returncode < 0:
        raise OSError(
            f"vl-convert, which draws the plots, died ({signal.strsignal(-done.returncode)}). It "
            "reserves far more memory than it uses, so write the report where `ulimit -v` is "
            "unlimited"
        )
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise OSError(
            f"vl-convert, which draws the plots, failed ({last_line[:200]}); check that "
            "vl-convert-python is installed, and that `ulimit -v` is unlimited"
        )
    return pickle.loads(done.stdout)
