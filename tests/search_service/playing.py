"""Playing a search's stages against a function, with no store and no Ray."""

from dataclasses import dataclass

from search_service.schemas.searches import Plan, Training
from search_service.strategies.base import Decision, Observation
from search_service.strategies.stages import Answer, run_stages, space_of
from trainer.settings import Decoding, Recipe

TRAINING = Training(
    base="b",
    base_id="b",
    dataset="d",
    dataset_id="d",
    synthetic=True,
    recipe=Recipe(precision="fp32"),
    decoding=Decoding(),
)


def make_plan(strategy, space, scale_free=False, **fields):
    runner = {"training": TRAINING} if scale_free else {"table_id": "t"}
    return Plan(strategy=strategy, space=space, **runner, **fields)


@dataclass
class Played:
    answer: Answer
    trials: list
    """Each distinct (stage, request), in the order asked."""
    decisions: list

    @property
    def weights(self):
        return [request.weights for _, request in self.trials]


def play(plan, score, collapsed=lambda weights: False, contenders=()):
    """`score(weights, seed)` is called once per distinct trial, and returns None for a failure."""
    space, stages = space_of(plan), run_stages(plan, [], contenders)
    memo, trials, decisions, replies = {}, [], [], None
    while True:
        try:
            step = stages.send(replies)
        except StopIteration as stop:
            return Played(stop.value, trials, decisions)
        replies = []
        if isinstance(step, Decision):
            decisions.append(step.text)
            continue
        for request in step.requests:
            key = (step.stage == "blends", space.identity(request.weights), request.seed)
            if key not in memo:
                memo[key] = score(request.weights, request.seed), collapsed(request.weights)
                trials.append((step.stage, request))
            replies.append(Observation(request.weights, *memo[key]))
