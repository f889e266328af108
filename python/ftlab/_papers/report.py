"""The scorecard as an offline page, with the papers' figures redrawn."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import chain

import ftlab
from ftlab._outputs import StrPath
from ftlab._papers import text
from ftlab._papers.card import Card
from ftlab._papers.cautions import cautions
from ftlab._papers.figures import redrawn
from ftlab._papers.measure import chosen
from ftlab._papers.verdict import VERDICTS
from ftlab._report.colours import Style
from ftlab._report.page import Block, Bullets, Code, Folded, Section, Table, Text, write_page

_LOOKS = {
    verdict: Style(colour, "square", False, ())
    for verdict, colour in zip(VERDICTS, ("#009e73", "#56b4e9", "#d55e00", "#bbbbbb"), strict=True)
}


def write(
    cards: Sequence[Card], warnings: Sequence[str], path: StrPath, arguments: Sequence[str]
) -> None:
    head, *rows = text.tallies([card for card in cards if card.rows])
    summary: list[Block] = [
        Bullets(warnings, alarming=True),
        Table(head, [rows], styles=_LOOKS),
        *([Text(text.LEGEND)] if rows else []),
    ]
    sections = [Section(card.runs.paper.title, list(_blocks(card))) for card in cards]
    title = "The papers' claims, put to the test" if rows else cards[0].runs.paper.title
    subtitle = f"Every figure here is from runs of ftlab {ftlab.__version__}."
    command = Code(shlex.join(["ftlab", "reproduce", *arguments, "--report", "report.html"]))
    sections = [Section("Summary", summary), *sections, Section("Repeat it", [command])]
    write_page(path, title, subtitle, sections)


def _blocks(card: Card) -> Iterator[Block]:
    paper = card.runs.paper
    studies = [card.runs.rows(plot.study) for plot in paper.figures]
    warnings = [cautions(chosen(s, p.select)) for p, s in zip(paper.figures, studies, strict=True)]
    marks = text.Marks(card, chain(*warnings))
    yield Text(paper.citation)
    yield Bullets(text.failures(card), alarming=True)
    yield Bullets([*paper.notes, *text.trace_notes(card)])
    yield _scorecard(card, marks)
    answers = [[each.asks, each.text, marks.of(each)] for each in card.answers]
    yield Table(["when", "use", "see"], [[row] for row in answers], 3, wrapping=True)
    for cause in card.causes:
        yield Text(f"{marks.causes[cause.id]}: {cause.text}")
        yield Bullets(text.evidence(cause))
    yield Bullets(marks.warnings, alarming=True)
    for plot, study, own in zip(paper.figures, studies, warnings, strict=True):
        yield from redrawn(plot, study, marks.of_warnings(own))
    files = [Code(study, f"{name}.toml") for name, study in card.runs.texts.items()]
    yield Folded("The studies as they were run, for ftlab sweep", files)


def _scorecard(card: Card, marks: text.Marks) -> Table:
    groups: dict[str, list[list[str]]] = {}
    for row in card.rows:
        rows = groups.setdefault(row.id, [])
        rows.append(
            [
                "" if rows else f"{row.where}: {row.says}",
                "; ".join(filter(None, [text.subject(row), text.ran_on(row)])),
                text.measured(row),
                row.paper_text,
                row.tolerance_text,
                row.reason or row.ours_text,
                row.verdict,
                marks.of(row),
            ]
        )
    head = ["claim", "ran on", "as", "paper", "tolerance", "ours", "verdict", "see"]
    return Table(head, list(groups.values()), len(head), _LOOKS, wrapping=True)
