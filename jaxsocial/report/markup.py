"""Formats tables as Markdown and LaTeX, and escapes whatever a user wrote."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from jaxsocial.report.text import ReportTable, printable

_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **{sign: f"{{{sign}}}" for sign in "[]*"},  # after \\ they would begin its options
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "–": r"\textendash{}",
        "±": r"$\pm$",
        "⋄": r"$\diamond$",
        "†": r"$\dagger$",
        "α": r"$\alpha$",
        "β": r"$\beta$",
        "λ": r"$\lambda$",
    }
)


def markdown_text(text: str) -> str:
    escaped = re.sub(r"([\\`*_\[\]|$~#@])", r"\\\1", printable(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", printable(text).translate(_LATEX))


def as_markdown(tables: Iterable[ReportTable]) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(map(markdown_text, cells))} |"

    parts = []
    for title, rows, header, legend, *_ in tables:
        header = header or [""] * len(rows[0])
        body = "\n".join(map(line, [header, ["---"] * len(header), *rows]))
        parts += [f"**{markdown_text(title)}**", body, *map(markdown_text, legend)]
    return "\n\n".join(parts) + "\n"


def as_latex(tables: Iterable[ReportTable]) -> str:
    """Formats tables that need no LaTeX package. Each has a label, and LaTeX numbers them."""

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(latex_text, cells)) + r" \\"

    lines, uses = [], Counter[str]()
    for title, rows, header, legend, key, _ in tables:
        label = re.sub("[^a-z0-9]+", "-", key.lower())
        uses[label] += 1
        label += f"-{uses[label]}" * (uses[label] > 1)
        lines += [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{latex_text(' '.join([f'{title}.', *legend]))}}}",
            rf"\label{{tab:{label}}}",
            # With graphicx, a table that is wider than the line shrinks to it.
            r"\def\fit{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}}%",
            r"\ifdefined\resizebox\else\let\fit\mbox\fi\fit{%",
            rf"\begin{{tabular}}{{{'l' * len(rows[0])}}}",
            r"\hline",
            *([line(header), r"\hline"] if header else []),
            *map(line, rows),
            r"\hline",
            r"\end{tabular}}",
            r"\end{table}",
            "",
        ]
    return "\n".join(lines)
