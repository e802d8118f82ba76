"""What to know before using a search's answer, the gravest first."""

from collections.abc import Iterator, Sequence

from rewardtune.search_service.schemas.plans import Plan, strategy_of
from rewardtune.search_service.schemas.searches import Best, Result, Trial
from rewardtune.search_service.search.ledger import metrics_of_trial
from rewardtune.search_service.search.stages import Answer


def notes_on(plan: Plan, result: Result, answer: Answer, contenders: Sequence[Trial]) -> list[str]:
    notes = []
    if closest := result.closest:
        measured = metrics_of_trial(closest)
        misses = ", and ".join(
            f"{limit.metric} {measured[limit.metric]:.4g} against {limit.bound:.4g}"
            for limit in result.limits
            if limit.shortfall(measured)
        )
        notes.append(
            f"No trial met the limits, so there is no winner. Trial {closest.number} came "
            f"closest, with {misses}."
        )
    if result.all_collapsed:
        which = ("finalist" if plan.blend else "trial") + " within the limits" * bool(plan.require)
        notes.append(
            f"Every {which} collapsed: the reports of each gain no more from the image than chance "
            "gives. Do not use these weights; try a lower learning rate or a better base."
        )
    if failed := result.cost.failed:
        notes.append(f"{failed} of the trials failed, so better weights may have been missed.")
    if result.best:
        notes += _on_the_winner(plan, result, result.best)
        notes += _passed_over(result.best, contenders)
    if result.outlook:
        notes.append(result.outlook.text)
    strategy = strategy_of(plan)
    # One that needs a default budget is always ended by its budget.
    if answer.cut_short and strategy.default_max_trials is None:
        notes.append(f"The budget ran out before the {plan.strategy} search was done.")
    if result.cost.imported and not strategy.learns_from_earlier:
        notes.append(f"{plan.strategy} takes no account of the imported runs, but guided does.")
    if strategy.note_on_ranking and result.best and not plan.blend:
        notes.append(strategy.note_on_ranking)
    if result.preview:
        notes.append(result.preview.text)
    if plan.training and plan.training.synthetic:
        notes.append("The data are synthetic.")
    return notes + plan.readings


def _passed_over(best: Best, contenders: Sequence[Trial]) -> Iterator[str]:
    higher = [trial for trial in contenders if trial.score is not None and trial.score > best.score]
    for fault, trials in {
        "collapsed": [trial for trial in higher if trial.collapsed and not trial.unmet],
        "broke a limit": [trial for trial in higher if trial.unmet],
    }.items():
        if trials:
            top = max(trials, key=lambda trial: trial.score or 0)
            others = f" and {len(trials) - 1:,} more" * (len(trials) > 1)
            yield (
                f"Trial {top.number} ({top.score:.4f}){others} scored higher than the winner, but "
                f"{fault} and so {'were' if others else 'was'} passed over."
            )


def _on_the_winner(plan: Plan, result: Result, best: Best) -> Iterator[str]:
    if result.verdict:
        yield from (verdict.text for verdict in (result.verdict, result.raw_verdict) if verdict)
    elif plan.subject.is_recorded:
        yield "This result rests on one recorded score per combination."
    elif plan.is_one_trial:
        yield "This result rests on one seed. `--confirm 5` tests it against all-ones."
    else:
        yield (
            "This result rests on one seed, and the best of several noisy trials looks better "
            "than it is. `--confirm 5` tests it with fresh seeds."
        )
    if best.test and best.test.collapsed and not best.collapsed:
        yield (
            "The winner collapsed on test: there its reports gain no more from the image than "
            "chance gives."
        )
    if baselines := result.baselines:
        for name, score in (
            ("The base model", baselines.base_score),
            ("One constant report", baselines.constant_report_score),
            ("Retrieval", baselines.retrieval_score),
        ):
            if score is not None and score >= best.score:
                yield f"{name} scores as well or better on validation ({score:.4f})."
