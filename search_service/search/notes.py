"""What to know before using a search's answer, the gravest first."""

from rewardtune.search_service.schemas.plans import Plan, strategy_of
from rewardtune.search_service.schemas.searches import Result
from rewardtune.search_service.search.stages import Answer


def notes_on(plan: Plan, result: Result, answer: Answer) -> list[str]:
    assert result.best is not None
    notes = []
    if result.all_collapsed:
        notes.append(
            f"Every {'finalist' if plan.blend else 'trial'} collapsed: the reports of each gain no "
            "more from the image than chance gives. Do not use these weights; try a lower "
            "learning_rate or a better base."
        )
    if failed := result.cost.failed:
        notes.append(f"{failed} of the trials failed, so better weights may have been missed.")
    if result.verdict:
        notes.append(result.verdict.text)
    elif plan.subject.is_recorded:
        notes.append("This result rests on one recorded score per combination.")
    elif plan.is_one_trial:
        notes.append(
            "This result rests on one seed. `--confirm 5` tests it against all-ones with fresh "
            "seeds."
        )
    else:
        notes.append(
            "This result rests on one seed, and the best of several noisy trials looks better "
            "than it is. `--confirm 5` tests it with fresh seeds."
        )
    if baselines := result.baselines:
        for name, score in (
            ("The base model", baselines.base_score),
            ("One constant report", baselines.constant_report_score),
            ("Retrieval", baselines.retrieval_score),
        ):
            if score is not None and score >= result.best.score:
                notes.append(f"{name} scores as well or better on validation ({score:.4f}).")
    strategy = strategy_of(plan)
    # One that needs a default budget is always ended by its budget.
    if answer.cut_short and strategy.default_max_trials is None:
        notes.append(f"The budget ran out before the {plan.strategy} search was done.")
    if strategy.note_on_ranking and not plan.blend:
        notes.append(strategy.note_on_ranking)
    if plan.training and plan.training.synthetic:
        notes.append("The data are synthetic.")
    return notes
