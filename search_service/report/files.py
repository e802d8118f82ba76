"""A whole report as a zip archive."""

import io
from dataclasses import replace

from rewardtune.search_service.models.archive import write_archive
from rewardtune.search_service.report.content import Content
from rewardtune.search_service.report.facts import Facts
from rewardtune.search_service.report.latex import latex_files
from rewardtune.search_service.report.markdown import markdown_files
from rewardtune.search_service.report.methods import methods_of
from rewardtune.search_service.report.record import RECORD_FILE, record_of
from rewardtune.search_service.report.tables import tables_of


def report_archive(facts: Facts) -> bytes:
    """For a side process: matplotlib is slow to load, and its settings are global."""
    from rewardtune.search_service.report.figures import figures_of

    search, record = facts.search, record_of(facts)
    marks = "".join(f" {mark}." for mark in facts.marks)
    content = Content(
        title=f"Reward weights: {search.name or f'search {search.id}'}",
        methods=methods_of(facts),
        tables=[replace(t, caption=t.caption + marks) for t in tables_of(facts, record)],
        figures=[replace(f, caption=f.caption + marks) for f in figures_of(facts)],
        notes=[note.replace("`", "") for note in search.notes] + _left_out(facts),
        commands=record.commands,
    )
    texts = latex_files(content) | markdown_files(content)
    texts[RECORD_FILE] = record.model_dump_json(indent=1) + "\n"
    images = {
        f"figures/{figure.name}.{suffix}": image
        for figure in content.figures
        for suffix, image in figure.images.items()
    }
    archive = io.BytesIO()
    write_archive({**{name: text.encode() for name, text in texts.items()}, **images}, archive)
    return archive.getvalue()


def _left_out(facts: Facts) -> list[str]:
    if facts.plan.is_one_trial or facts.fitted_effects:
        return []
    return ["No effects are shown: the trials are too few, or too alike, to tell them apart."]
