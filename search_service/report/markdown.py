"""A report in Markdown, with tables as GitHub and pandoc read them."""

import re

from rewardtune.search_service.report.content import Content, Figure, Row, Table

# Within a word, an underscore is no emphasis.
_MARKUP = re.compile(r"[\\`*\[\]<>|~^$&#@]|(?<![^\W_])_|_(?![^\W_])|:(?=\w+:|//)")


def markdown_files(content: Content) -> dict[str, str]:
    methods = escaped(content.methods)
    tables = {f"tables/{table.name}.md": _table(table) for table in content.tables}
    notes = "\n".join(f"- {escaped(note)}" for note in content.notes)
    blocks = [
        f"# {escaped(content.title)}",
        methods,
        *tables.values(),
        *map(_figure, content.figures),
        *["## Before you use it", notes] * bool(notes),
        "## To rerun it",
        "With an empty home folder, whose memo cannot answer for the trainings:",
        "\n".join(["```", *content.commands, "```"]),
    ]
    files = {"report.md": "\n\n".join(blocks), "methods.md": methods, **tables}
    return {name: f"{text}\n" for name, text in files.items()}


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _table(table: Table) -> str:
    def row(cells: Row) -> str:
        return f"| {' | '.join(map(escaped, cells))} |"

    header = list(table.header)
    if table.spanned:
        title, before, count = table.spanned
        for column in range(before, before + count):
            header[column] = f"{title}: {header[column]}"
    rule = "|" + "---|" * table.text_columns + "--:|" * (len(header) - table.text_columns)
    rows = (row(cells) for group in table.groups for cells in group)
    return "\n".join([escaped(table.caption), "", row(header), rule, *rows])


def _figure(figure: Figure) -> str:
    return f"![{figure.name}](figures/{figure.name}.svg)\n\n{escaped(figure.caption)}"
