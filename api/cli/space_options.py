"""The options that say which weights to choose among, and by what."""

from typing import Annotated, Any

from typer import Option

from rewardtune.api.cli.options import assignments, comma_separated, given
from rewardtune.trainer.errors import InputError

Metrics = Annotated[
    str | None,
    Option(metavar="bleu4,cider", help="The rewards; without --weight, the seven by default."),
]
MaxWeight = Annotated[int | None, Option(help="The largest whole weight; by default 5.")]
AllowZero = Annotated[bool, Option("--allow-zero", help="Let a whole weight be 0.")]
RealWeights = Annotated[
    list[str] | None,
    Option(
        "--weight",
        metavar="cider=0..2",
        help="A real weight: a range, log:0.01..1, or 0.01,0.1,0.5. Repeat it for each.",
    ),
]
RangeSteps = Annotated[
    int | None, Option(help="The values that greedy and grid cut a range into; by default 5.")
]
Fixed = Annotated[str | None, Option(metavar="cider=1", help="Weights that stay as they are.")]
Objective = Annotated[
    str | None, Option(metavar="cider=1,bleu4=2", help="Maximise this instead of the Score.")
]
Require = Annotated[
    list[str] | None,
    Option(metavar="'findings_f1>=0.2'", help="A limit: >= or <=, a number or base. Repeatable."),
]
Front = Annotated[
    str | None,
    Option(metavar="score,findings_f1", help="Metrics to trade off; -NAME if less is better."),
]


def space_fields(
    metrics: str | None,
    max_weight: int | None,
    allow_zero: bool,
    weights: list[str] | None,
    range_steps: int | None,
    fixed: str | None,
    objective: str | None,
    require: list[str] | None,
    front: str | None,
) -> dict[str, Any]:
    """Those of a `SpaceRequest`."""
    return given(
        metrics=comma_separated(metrics),
        max_weight=max_weight,
        allow_zero=allow_zero,
        weight=choices("--weight", weights),
        range_steps=range_steps,
        fixed=listed_assignments("--fixed", fixed),
        objective=listed_assignments("--objective", objective),
        require=require,
        front=comma_separated(front),
    )


def choices(option: str, items: list[str] | None) -> dict[str, str]:
    """The request reads their text."""
    found = assignments(option, items or [], read=str)
    if len(found) < len(items or []):
        raise InputError(f"{option}: a name is given twice. List its values as NAME=0.1,0.5.")
    return found


def listed_assignments(option: str, text: str | None) -> dict[str, Any] | None:
    return None if text is None else assignments(option, comma_separated(text) or [])
