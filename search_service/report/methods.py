"""One paragraph: what was searched and how, what came of it, and how far that can be trusted."""

from collections.abc import Iterator

from rewardtune.search_service.report import words
from rewardtune.search_service.report.facts import Facts
from rewardtune.search_service.runners.base import metrics_of
from rewardtune.search_service.schemas.plans import space_of
from rewardtune.search_service.schemas.record import Hardware
from rewardtune.trainer.results import Evaluation

_STRATEGIES = {
    "greedy": "the greedy search of Xu et al., which fixes the most influential weight and repeats",
    "grid": "a grid search",
    "guided": "Bayesian optimisation with Gaussian processes",
}


def methods_of(facts: Facts) -> str:
    parts = [_subject, _outcome, _verdict, _machines]
    if not facts.plan.is_one_trial:
        parts[1:1] = _space_and_goal, _strategy
    return " ".join(sentence for part in parts for sentence in part(facts))


def hardware_text(hardware: Hardware) -> str:
    if (environment := hardware.environment) is None:
        device = {None: "hardware that was not recorded", "CPU": "a CPU of unrecorded model"}
        return device.get(hardware.device) or str(hardware.device)
    threads = "up to " * (environment.threads > 1) + words.counted(environment.threads, "thread")
    device_name = f"{threads} of {environment.processor}"
    if hardware.device != "CPU":
        device_name = f"{hardware.device} and {device_name}"
    return f"{device_name}, with PyTorch {environment.software['torch']}"


def _subject(facts: Facts) -> Iterator[str]:
    plan, base, dataset = facts.plan, facts.base, facts.dataset
    tool = " ".join(filter(None, ("rewardtune", plan.software.get("rewardtune"))))
    task = "for one training" if plan.is_one_trial else "to search the reward weights"
    if not (plan.training and base and dataset and dataset.studies):
        version = f"(version {getattr(plan.subject, 'version', '')})"
        yield f"We used {tool} {task} " + {
            "table": "in a table of recorded results, so no model was trained.",
            "external": "of a trainer that we ran ourselves.",
        }.get(plan.subject.kind, f"of our own trainer {version}.")
        return
    train, val, test = (f"{dataset.studies[split]:,}" for split in ("train", "val", "test"))
    recipe = plan.training.recipe
    task = "for" if plan.is_one_trial else f"{task} for"
    yield (
        f"We used {tool} {task} self-critical sequence training of the {base.settings.model} "
        f"report generator, pretrained on the {'synthetic ' * dataset.synthetic}dataset "
        f"“{dataset.name}” ({train} training, {val} validation and {test} test studies)."
    )
    settings = {
        "steps": f"{recipe.steps:,} steps",
        "batch_size": f"batches of {recipe.batch_size:,} studies",
        "samples": f"{recipe.samples} samples per study",
        "learning_rate": f"a learning rate of {words.as_given(recipe.learning_rate)}",
    }
    fixed = [text for name, text in settings.items() if name not in plan.params]
    which = "The" if plan.is_one_trial else "Each"
    yield f"{which} training had {words.listed([*fixed, f'the seed {plan.seed}'])}."
    if recipe.scale_advantages and "scale_advantages" not in plan.params:
        yield "Each reward was divided by its spread before it was weighted."


def _space_and_goal(facts: Facts) -> Iterator[str]:
    plan, search = facts.plan, facts.search
    axes = [words.counted(len(plan.space), "weight")]
    axes += [words.counted(len(plan.params), "other setting")] * bool(plan.params)
    size = "" if plan.ranges else f", in {words.counted(space_of(plan).size, 'combination')}"
    objective = words.objective_formula(plan) if plan.objective else "the score"
    if plan.training:
        seven = "the Score, the sum of BLEU-1 to BLEU-4, CIDEr, METEOR and ROUGE-L,"
        objective = f"{objective if plan.objective else seven} on validation"
    limits = words.listed(list(map(words.limit_text, search.limits or plan.require)))
    yield f"The space had {words.listed(axes)}{size}."
    yield f"We maximised {objective}{limits and f', subject to {limits}'}."
    if plan.front:
        traded = words.listed(list(map(words.title_of, plan.goal.front_signs)))
        yield f"We also sought the Pareto front of {traded}."


def _strategy(facts: Facts) -> Iterator[str]:
    plan, cost = facts.plan, facts.cost
    guide = ", started from a preview that predicts scores without training" * bool(plan.preview)
    yield f"Trials were chosen by {_STRATEGIES.get(plan.strategy, plan.strategy)}{guide}."
    if facts.learnt_from:
        yield f"It also learnt from {facts.learnt_from}."
    if plan.blend:
        yield (
            f"The scores of {words.counted(cost.blended, 'combination')} were predicted by "
            "blending the parameters of one expert per reward, and only the best were trained."
        )
    spent = words.counted(cost.trainings_alone, "row" if plan.subject.is_recorded else "training")
    if facts.seconds_per_training:
        spent += f" ({words.time_span(cost.seconds_alone, cost.seconds_alone)} in all)"
    failed = f", beside {words.counted(cost.failed, 'failed trial')}" * bool(cost.failed)
    if facts.search.status == "finished":
        yield f"The search took {spent}{failed}."
    else:
        yield f"The search is unfinished, after {spent}{failed}."


def _outcome(facts: Facts) -> Iterator[str]:
    plan, search, answer = facts.plan, facts.search, facts.answer
    if answer is None:
        yield f"No trial has finished{' within the limits' * bool(plan.require)}."
        return
    who = "The weights" if plan.is_one_trial else f"The {facts.answer_title.lower()}"
    if search.closest:
        who = "No trial met the limits, so there is no winner. The closest"
    elif search.answer_budget and search.status != "finished":
        who = "The winner of when it last finished"
    test, baselines = search.best and search.best.test, search.baselines
    scores = words.number(answer.score) + " on validation" * bool(plan.training)
    if test:
        scores += f" and {_objective(facts, test)} on the test split, which decided nothing"
    yield f"{who} ({words.assigned(answer.weights | answer.params)}) scored {scores}."
    if answer.collapsed or (test and test.collapsed):
        where = "" if answer.collapsed else " on the test split"
        yield f"Its model collapsed{where}: {facts.collapse}."
    if baselines:
        splits = baselines.base.validation, test and baselines.base.test
        before = words.listed([_objective(facts, each) for each in splits if each])
        yield f"The pretrained model scored {before}."
        others = {
            "Retrieval by a linear reader": baselines.retrieval_score,
            "One constant report": baselines.constant_report_score,
        }
        for name, score in others.items():
            if score is not None and answer.score is not None and score >= answer.score:
                yield f"{name} did as well or better on validation ({words.number(score)})."


def _objective(facts: Facts, evaluation: Evaluation) -> str:
    return words.number(facts.plan.goal.value(metrics_of(None, evaluation, None)))


def _verdict(facts: Facts) -> Iterator[str]:
    plan, search = facts.plan, facts.search
    if verdicts := [verdict for verdict in (search.verdict, search.raw_verdict) if verdict]:
        if any(verdict.seeds for verdict in verdicts):
            yield "We then repeated the training, and the baseline's, with seeds not used before."
            if plan.training:
                yield "They were compared on the validation split, which also chose the winner."
        for verdict in verdicts:
            yield words.with_minus_signs(verdict.text).replace("all-ones", "equal weights")
    elif search.best and plan.subject.is_recorded:
        yield "This rests on one recorded result per combination."
    elif search.best and plan.is_one_trial:
        yield "This rests on one seed."
    elif search.best:
        yield (
            "This was not confirmed with fresh seeds, and the best of several noisy trials looks "
            "better than it is."
        )


def _machines(facts: Facts) -> Iterator[str]:
    match [(each.trainings, hardware_text(each)) for each in facts.hardware]:
        case [(_, text)]:
            yield f"Training ran on {text}."
        case [_, *_] as kinds:
            yield f"Of the trainings, {'; '.join(f'{n:,} ran on {text}' for n, text in kinds)}."
