"""A table of models as Word, LaTeX, HTML or CSV. In each, a name stays text."""

import io
import re
from collections.abc import Callable
from dataclasses import replace
from html import escape
from pathlib import PurePath

from ..notes import InputError
from ..words import listed
from .model_table import ModelTable, Row
from .spreadsheet import to_csv

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_IN_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*-!?',"},  # so that none is an option, or joins its neighbour
    "\\": r"\textbackslash{}",
    "^": r"\^{}",
    "~": r"\~{}",
    "`": r"\`{}",
    '"': r'\texttt{"}',
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "−": "$-$",
    "×": r"$\times$",
    "α": r"$\alpha$",
    "₊": "$_+$",
    **{raised: f"$^{digit}$" for digit, raised in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
}
# pdfLaTeX stops at a letter that its fonts lack. It gets the letter's code, and XeLaTeX or LuaLaTeX the
# letter.
_SAFE_IN_PDFLATEX = re.compile(r"[ -~£§©°±µÀ-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿŁłŒœŠšŽžČčŘřŚśŹźŻżŃńĆćĚěŞşĞğİı€¥–—‘’“”…]")


def _plain(text: str) -> str:
    return _CONTROLS.sub(" ", text)


def as_latex(table: ModelTable) -> bytes:
    def text(cell: str) -> str:
        return "".join(_IN_LATEX.get(sign, sign) for sign in _plain(cell))

    def lines(*rows: Row) -> list[str]:
        return [*(" & ".join(map(text, row)) + r" \\" for row in rows), r"\hline"]

    body = [
        rf"\begin{{longtable}}{{l{'c' * (len(table.header) - 1)}}}",
        r"\hline",
        *lines(table.header),
        *lines(*table.terms),
        *lines(*table.statistics),
        r"\end{longtable}",
        rf"\noindent{{\footnotesize {text(table.note)}}}",
    ]
    odd = sorted(set(_SAFE_IN_PDFLATEX.sub("", "".join(body))))
    codes = "".join(rf"\DeclareUnicodeCharacter{{{ord(sign):04X}}}{{[U+{ord(sign):04X}]}}" for sign in odd)
    preamble = [
        r"\documentclass{article}",
        r"\usepackage{longtable}",
        *[rf"\ifdefined\DeclareUnicodeCharacter{codes}\fi"] * bool(odd),
    ]
    return "\n".join([*preamble, r"\begin{document}", *body, r"\end{document}", ""]).encode()


def as_html(table: ModelTable) -> bytes:
    def group(tag: str, cell: str, *rows: Row) -> str:
        lines = (
            "<tr>" + "".join(f"<{cell}>{escape(_plain(text))}</{cell}>" for text in row) + "</tr>\n"
            for row in rows
        )
        return f"<{tag}>\n{''.join(lines)}</{tag}>\n"

    style = (
        "table { border-collapse: collapse } thead, tbody { border-block: 1px solid } "
        "td, th { padding: .1em .8em; text-align: center } td:first-child { text-align: left }"
    )
    groups = (
        group("thead", "th", table.header)
        + group("tbody", "td", *table.terms)
        + group("tbody", "td", *table.statistics)
    )
    return (
        f'<!doctype html>\n<meta charset="utf-8">\n<title>Models</title>\n<style>{style}</style>\n'
        f"<table>\n{groups}</table>\n<p><small>{escape(table.note)}</small></p>\n"
    ).encode()


def as_word(table: ModelTable) -> bytes:
    from docx import Document
    from docx.enum.text import WD_ALIGN_PARAGRAPH

    document, rows = Document(), [table.header, *table.terms, *table.statistics]
    grid = document.add_table(len(rows), len(table.header), style="Light List")
    for line, row in zip(grid.rows, rows, strict=True):
        for at, (cell, text) in enumerate(zip(line.cells, row, strict=True)):
            cell.text = _plain(text)
            cell.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.CENTER if at else WD_ALIGN_PARAGRAPH.LEFT
    document.add_paragraph(table.note)
    document.core_properties.author = document.core_properties.comments = ""
    document.save(content := io.BytesIO())
    return content.getvalue()


def as_csv(table: ModelTable) -> bytes:
    """A spreadsheet would read (0.5) as −0.5, so here the errors are in square brackets."""
    terms = tuple(
        (row[0], *(cell.replace("(", "[").replace(")", "]") for cell in row[1:])) for row in table.terms
    )
    note = (table.note, *[""] * (len(table.header) - 1))
    return to_csv(replace(table, terms=terms, statistics=(*table.statistics, note)).to_frame())


FORMATS: dict[str, tuple[str, Callable[[ModelTable], bytes]]] = {
    ".docx": ("Word", as_word),
    ".tex": ("LaTeX", as_latex),
    ".html": ("HTML", as_html),
    ".csv": ("CSV", as_csv),
}


def table_file(table: ModelTable, path: str | PurePath) -> bytes:
    """Write the table in the format that the path's ending names."""
    if (ending := PurePath(path).suffix.lower()) not in FORMATS:
        raise InputError(f"The name of a table must end in one of {listed(FORMATS)}, and {path} does not.")
    return FORMATS[ending][1](table)
