"""Each kind of report, opened from a file in headless Chromium."""

import re
import shutil
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import ftlab
import pytest
from helpers import ONE_DIE, command, read, spc, write

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the PATH")

SCRIPT = "<script>alert(1)<\N{DIVISION SLASH}script><img src=x onerror=alert(2)>"
FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
TIMED = {"latency-distribution", "latency-tail", "load"}
COUNTED = {
    *("flash-operations-by-cause", "write-amplification-over-time", "free-blocks-over-time"),
    *("mapping-hit-ratio-over-time", "spread-of-wear", "energy"),
}
SMALL = {"workload.requests": 3000, "mapping.cache": "4KiB", "workload.rate": 100}


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@contextmanager
def opened(browser, name="r.html"):
    """The page, which must fetch nothing, log nothing and draw every plot."""
    url = Path(name).resolve().as_uri()
    faults = []
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.on("request", lambda r: r.url == url or faults.append(r.url))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(url)
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        drawn = page.evaluate(
            """[...document.querySelectorAll('figure')].map(figure => [
                figure.dataset.name,
                [...figure.querySelectorAll('[data-series]')].some(mark => {
                    const box = mark.getBoundingClientRect();
                    return box.width > 0 && box.width + box.height > 4;
                }),
            ])"""
        )
        assert [name for name, has_marks in drawn if not has_marks] == []
        assert not re.search(r"\b(NaN|None|null|undefined|Infinity)\b", page.inner_text("body"))
        assert page.locator("script").count() == 1
        assert page.locator("img").count() == 0
        yield page
    assert faults == []


def figures(page):
    return set(page.evaluate("[...document.querySelectorAll('figure')].map(f => f.dataset.name)"))


def saved(page, link):
    with page.expect_download() as download:
        link.click()
    return download.value.suggested_filename, Path(download.value.path()).read_bytes()


def test_a_run_from_the_command_line(browser):
    Path(SCRIPT).write_text(spc([(read if n % 5 else write)(n * 37 % 3000) for n in range(9000)]))
    done = command("run", SCRIPT, "--ftl=dftl", "--set=trace.fit=active", "--report=r.html")
    assert done.returncode == 0, done.stderr
    with opened(browser) as page:
        assert page.title() == page.inner_text("h1") == f"dftl on {SCRIPT}"
        assert page.locator("h2").first.inner_text() == "Findings"
        assert figures(page) >= TIMED | COUNTED | {"where-their-time-went"}
        assert page.locator("#slowest-requests tbody tr").count() == 20
        name, device = saved(page, page.get_by_text("Save report-device.toml"))
        assert f"'{SCRIPT}' --ftl dftl --device {name}" in page.inner_text("pre.command")
        assert b'fit = "active"' in device


def test_a_comparison_and_its_exports(browser):
    ftlab.compare("synth:zipf", "page,dftl", ONE_DIE, SMALL, report="r.html")
    with opened(browser) as page:
        assert figures(page) >= TIMED | COUNTED | {"latency", "where-their-time-went"}
        for name in ("latency-tail", "flash-operations-by-cause"):
            figure = page.locator(f"figure[data-name={name}]")
            file_name, svg = saved(page, figure.get_by_text("SVG", exact=True))
            root = ElementTree.fromstring(svg)
            assert (file_name, root.tag) == (f"{name}.svg", "{http://www.w3.org/2000/svg}svg")
            assert {"page", "dftl"} <= {text.text for text in root.findall(".//{*}text")}
            file_name, pdf = saved(page, figure.get_by_text("PDF", exact=True))
            assert (file_name, pdf[:5], pdf.rstrip()[-5:]) == (f"{name}.pdf", b"%PDF-", b"%%EOF")
            # Publishers ask for embedded fonts, and no bitmaps.
            assert b"/FontFile" in pdf
            assert not re.search(rb"/Subtype\s*/Image", pdf)
        colours = page.evaluate(
            """[...document.querySelectorAll(
                '.mark-line [data-series=dftl], [data-name=latency] [data-series=dftl]'
            )].map(mark => mark.getAttribute('stroke') ?? mark.getAttribute('fill'))"""
        )
        assert len(colours) > 8
        assert len(set(colours)) == 1
        tail = page.locator("figure[data-name=latency-tail]")
        tail.locator(".role-legend-label text", has_text="dftl").hover()
        assert tail.locator(".faded[data-series=page]").count() > 0
        assert tail.locator(".faded[data-series=dftl]").count() == 0


CLIPPED = """() => {
    const texts = [...document.querySelectorAll('.plot text')];
    texts.forEach(text => text.style.fontFamily = 'DejaVu Sans');
    return texts.filter(text => {
        const [own, all] = [text, text.closest('svg')].map(it => it.getBoundingClientRect());
        return own.width && (own.left < all.left || own.right > all.right);
    }).map(text => text.textContent);
}"""


def test_no_label_is_clipped_in_a_wider_font(browser):
    ftlab.compare("synth:zipf", "page,parallel-dftl", ONE_DIE, SMALL, report="r.html")
    with opened(browser) as page:
        assert page.evaluate(CLIPPED) == []


def test_an_untimed_run_has_no_plot_of_time(browser):
    settings = {**SMALL, "timing.enabled": False}
    ftlab.compare("synth:zipf", "page,dftl", ONE_DIE, settings, report="r.html")
    with opened(browser) as page:
        assert figures(page) >= COUNTED
        assert not figures(page) & TIMED


@pytest.mark.parametrize("precondition", ["fill", "none"])
def test_a_trace_of_reads_has_no_plot_of_writes(browser, precondition):
    # On an empty drive, every read takes no time.
    settings = {**SMALL, "workload.read_ratio": 1, "precondition": precondition}
    ftlab.simulate("synth:zipf", "page", ONE_DIE, settings, report="r.html")
    with opened(browser) as page:
        assert not figures(page) & {"write-amplification-over-time", "spread-of-wear"}
        assert "No block was erased" in page.inner_text("#wear")


def test_a_sweep_with_failures_and_awkward_names(browser):
    closing = "</script></title></svg>\"'] \x07 {{ 1 }}"
    study = {
        "title": closing,
        "traces": [{"trace": "synth:zipf", "label": label} for label in ("=1+1", closing)],
        "ftls": ["page", {"ftl": "dftl", "label": SCRIPT}],
        "seeds": 2,
        "device": ONE_DIE,
        "settings": {**SMALL, "workload.requests": 600},
        "sweep": {"geometry.spare": [0.001, 0.15, 0.2, 0.3]},
    }
    with pytest.warns(RuntimeWarning):
        ftlab.sweep(study, jobs=1, report="r.html")
    shown = closing.replace("\x07", "\\x07")
    with opened(browser) as page:
        assert page.inner_text("h1") == shown
        assert "8 of 32 runs failed" in page.inner_text("#findings")
        assert page.locator("#failed-runs tbody tr").count() == 8
        plot = page.locator("figure[data-name=mean-latency-against-geometry-spare]")
        assert {"=1+1", shown} <= set(plot.locator("tspan, text").all_text_contents())
        # Two traces, two schemes and three values.
        assert plot.locator(".mark-rule [data-series]").count() == 12
        assert plot.locator(".role-legend-label").count() == 2
        page.fill("#table input", "=1+1 page")
        assert page.locator("#table tbody tr:visible").count() == 3
