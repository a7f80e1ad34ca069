"""A document for pdfLaTeX with the text and the tables, which are set with booktabs."""

import re
from collections.abc import Sequence

from defect_lab.reporting.document import Block, Commands, Grid, Heading, Points

_REPLACEMENTS = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        # In braces, they are not taken for an argument of the line break or item before them.
        **{character: f"{{{character}}}" for character in "[]*-"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "≤": r"$\leq$",
        "✓": r"\checkmark{}",
    }
)
_CHINESE = re.compile("[\u3000-\u9fff\uff00-\uffef]+")
_PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[a4paper,landscape,margin=2cm]{geometry}
\usepackage{amssymb,booktabs,graphicx}
\newcommand{\fitted}[1]{\sbox0{#1}\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi}
"""


def latex_page(blocks: Sequence[Block]) -> str:
    body = "\n\n".join(filter(None, map(_latex, blocks)))
    chinese = "\\usepackage{CJKutf8}\n" if _CHINESE.search(body) else ""
    return f"{_PREAMBLE}{chinese}\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"


def _escape(text: object) -> str:
    plain = " ".join(str(text).split()).translate(_REPLACEMENTS)
    return _CHINESE.sub(r"\\begin{CJK}{UTF8}{gbsn}\g<0>\\end{CJK}", plain)


def _latex(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"\\{'sub' * (level - 1)}section*{{{_escape(text)}}}"
        case Points(sentences) if sentences:
            items = "".join(f"\\item {_escape(sentence)}\n" for sentence in sentences)
            return f"\\begin{{itemize}}\n{items}\\end{{itemize}}"
        case Grid(frame):
            head, *lines = (
                " & ".join(map(_escape, line)) + r" \\"
                for line in [frame.columns, *frame.to_numpy()]
            )
            rules = "\n".join([r"\toprule", head, r"\midrule", *lines, r"\bottomrule"])
            columns = "l" + "r" * (len(frame.columns) - 1)
            return (
                f"\\noindent\\fitted{{\\begin{{tabular}}{{{columns}}}\n{rules}\n\\end{{tabular}}}}"
            )
        case Commands(text):
            return "\n\n".join(
                f"\\noindent\\texttt{{{_escape(line)}}}" for line in text.splitlines()
            )
    return ""
