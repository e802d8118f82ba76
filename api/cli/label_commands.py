"""score and label, which need no home folder."""

import json
import sys
from dataclasses import asdict
from enum import Enum
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from rewardtune.api.cli.options import AsJson
from rewardtune.api.cli.paired_display import show_paired_test
from rewardtune.trainer.errors import InputError

app = Typer()


class Punctuation(Enum):
    KEEP = "keep"
    STRIP = "strip"


@app.command()
def score(
    references: Annotated[
        Path,
        Argument(
            metavar="PAIRS|REFERENCES",
            help='JSON, JSON Lines, CSV or text. Alone, it has "reference" and "candidate".',
        ),
    ],
    candidates: Annotated[
        Path | None, Argument(help="Paired with the references by id, or else by order.")
    ] = None,
    against: Annotated[
        Path | None, Option(metavar="FILE", help="Other candidates, for a paired test of the two.")
    ] = None,
    tokenise: Annotated[
        bool | None,
        Option("--tokenise/--as-is", help="Tokenise both sides as datasets are, or neither."),
    ] = None,
    punctuation: Annotated[
        Punctuation | None,
        Option(help="Tokenise, and keep (the default) or strip full stops."),
    ] = None,
    subset: Annotated[
        bool, Option("--subset", help="Leave out the references whose id has no candidate.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Compute the seven metrics as pycocoevalcap does, without Java."""
    from rewardtune.trainer.evaluation.given_texts import compare_given_texts, score_given_texts
    from rewardtune.trainer.importing.pairs import join_pairs, read_pairs

    if (subset or against) and not candidates:
        option = "--against" if against else "--subset"
        raise InputError(f"{option}: only for two files, REFERENCES CANDIDATES")
    stops: Literal["keep", "strip"] | None = punctuation.value if punctuation else None
    if candidates and against:
        test = compare_given_texts(
            *_aligned(references, candidates, against, subset), tokenise, stops
        )
        if as_json:
            print(json.dumps(asdict(test)))
        else:
            show_paired_test(str(candidates), str(against), test)
        return
    pairs = join_pairs(references, candidates, subset) if candidates else read_pairs(references)
    scores = score_given_texts(*pairs, tokenise, stops)
    _warn(scores.warnings)
    if as_json:
        print(json.dumps(vars(scores)))
        return
    for name, value in {**scores.corpus, "score": sum(scores.corpus.values())}.items():
        print(f"{name:8} {value:.4f}")


@app.command()
def label(
    reports: Annotated[
        Path, Argument(help="JSON, JSON Lines, CSV or text: English reports, raw or tokenised.")
    ],
    as_json: AsJson = False,
) -> None:
    """Label reports with the 14 CheXpert observations, by rewardtune's own rules."""
    from rewardtune.trainer.clinical.labeller import label_all
    from rewardtune.trainer.importing.pairs import read_reports

    labelled, warnings = label_all(read_reports(reports))
    _warn(warnings)
    if as_json:
        print(json.dumps(labelled))
        return
    for number, labels in enumerate(labelled, 1):
        named = {
            polarity: ", ".join(name for name in labels if labels[name] == polarity)
            for polarity in ("positive", "uncertain", "negative")
        }
        said = "; ".join(f"{each}: {names}" for each, names in named.items() if names)
        print(number, said or "no labels: not English")


def _aligned(
    references: Path, candidates: Path, against: Path, subset: bool
) -> tuple[list[list[str]], list[str], list[str]]:
    """The studies that both files of candidates have, in the order of the first."""
    from rewardtune.trainer.importing.pairs import join_studies

    ours, theirs = (join_studies(references, path, subset) for path in (candidates, against))
    if not (shared := [study for study in ours if study in theirs]):
        raise InputError(f"{candidates} and {against} have no study in common.")
    if any(ours[study][0] != theirs[study][0] for study in shared):
        raise InputError(f"{candidates} and {against} must name their studies by the same id.")
    true, written = zip(*map(ours.__getitem__, shared), strict=True)
    return list(true), list(written), [theirs[study][1] for study in shared]


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)
