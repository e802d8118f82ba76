"""A report in LaTeX, with a file for each piece. They need booktabs and graphicx, and no more."""

import re
import unicodedata

from rewardtune.search_service.report.content import Content, Figure, Row, Table
from rewardtune.search_service.report.words import DASH, MINUS, TIMES, spelled_out

_WIDE_COLUMNS = 7
# Each works in every font encoding. A bracket or a star that starts a row would join its `\\`.
_SPELLINGS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    **{'"': r"\texttt{\char34}", "`": r"\`{}", "“": "``", "”": "''", "†": r"$^\dagger$"},
    **{MINUS: "$-$", DASH: "--", TIMES: r"$\times$", "±": r"$\pm$", "≥": r"$\geq$", "≤": r"$\leq$"},
    **{"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}"},
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_GREEK = re.compile(r"GREEK SMALL LETTER (?!OMICRON)(\w+)")


def latex_files(content: Content) -> dict[str, str]:
    pieces = {
        "methods.tex": f"{escaped(content.methods)}\n",
        **{f"tables/{table.name}.tex": _table(table) for table in content.tables},
        **{f"figures/{figure.name}.tex": _figure(figure) for figure in content.figures},
    }
    whole = _lines(
        r"\documentclass{article}",
        r"\usepackage[margin=1in]{geometry}",
        r"\usepackage{booktabs,graphicx}",
        r"\setlength{\belowcaptionskip}{4pt}",
        r"\setlength{\emergencystretch}{3em}",
        r"\begin{document}",
        rf"\section*{{{escaped(content.title)}}}",
        *(rf"\input{{{name}}}" for name in pieces),
        r"\end{document}",
    )
    return {"report.tex": whole, **pieces}


def escaped(text: str) -> str:
    """ASCII that any engine sets as this text, with no ligature of two hyphens or commas."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    pieces = re.split(r"(?<=([-',]))(?=\1)", text)[::2]
    return "{}".join("".join(map(_spelling, piece)) for piece in pieces)


def _spelling(character: str) -> str:
    if character in _SPELLINGS or " " <= character <= "~":
        return _SPELLINGS.get(character, character)
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{letter}}}"
    if greek := _GREEK.fullmatch(unicodedata.name(character, "")):
        return f"$\\{greek[1].lower().replace('lamda', 'lambda')}$"
    return f"{{{spelled_out(character)}}}"


def _table(table: Table) -> str:
    def row(cells: Row) -> str:
        return " & ".join(map(escaped, cells)) + r" \\"

    head = [row(table.header)]
    if table.spanned:
        title, before, count = table.spanned
        head[:0] = (
            rf"{'& ' * before}\multicolumn{{{count}}}{{c}}{{{escaped(title)}}} \\",
            rf"\cmidrule(lr){{{before + 1}-{before + count}}}",
        )
    return _float(
        "table" + "*" * (len(table.header) >= _WIDE_COLUMNS),
        _caption(table.caption, f"tab:rewardtune-{table.name}"),
        r"\small",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{('l' * table.text_columns).ljust(len(table.header), 'r')}}}",
        r"\toprule",
        *head,
        *(line for group in table.groups for line in (r"\midrule", *map(row, group))),
        r"\bottomrule",
        r"\end{tabular}}",
    )


def _figure(figure: Figure) -> str:
    size = r"[width=\linewidth]" * figure.is_wide
    return _float(
        "figure" + "*" * figure.is_wide,
        rf"\includegraphics{size}{{figures/{figure.name}.pdf}}",
        _caption(figure.caption, f"fig:rewardtune-{figure.name}"),
    )


def _caption(text: str, label: str) -> str:
    return rf"\caption{{{escaped(text)}}}\label{{{label}}}"


def _float(kind: str, *lines: str) -> str:
    return _lines(rf"\begin{{{kind}}}[!htbp]", r"\centering", *lines, rf"\end{{{kind}}}")


def _lines(*lines: str) -> str:
    return "".join(f"{line}\n" for line in lines)
