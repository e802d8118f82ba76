"""From a strategy's answer to the result that people read. Only here is the test split used."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from rewardtune.search_service.errors import WorkFailedError
from rewardtune.search_service.runners.base import Measurement, Task, objective_value
from rewardtune.search_service.runners.scst import Training, came_out_differently
from rewardtune.search_service.schemas.assets import Dataset
from rewardtune.search_service.schemas.plans import Plan, blend_runner, space_of, strategy_of
from rewardtune.search_service.schemas.searches import Baselines, BestBlend, ModelScores, Result
from rewardtune.search_service.search.job import OnAWorker
from rewardtune.search_service.search.ledger import as_best
from rewardtune.search_service.search.restoration import restore
from rewardtune.search_service.search.run import SearchRun
from rewardtune.search_service.search.stages import Answer
from rewardtune.search_service.store import assets, memo
from rewardtune.search_service.strategies.base import Observation, best_of
from rewardtune.trainer.results import ConstantReport, Evaluation, Split

Measure = Callable[[], Measurement]


class Conclusion:
    def __init__(self, run: SearchRun, on_a_worker: OnAWorker) -> None:
        self._run, self._on_a_worker = run, on_a_worker
        self._result, self._space = run.ledger.result, space_of(run.plan)

    def set_baselines(self) -> None:
        """Before the trials, so that each can be seen beside the base and the constant report."""
        if (training := self._run.plan.training) is None or self._result.baselines:
            return
        constant = self._constant_report(training)
        base = self._evaluate(training, training.base_id, "val")
        self._result.baselines = Baselines(
            base=ModelScores(validation=base),
            constant_report=constant,
            base_score=objective_value(base, self._run.plan.objective),
            constant_report_score=objective_value(constant.validation, self._run.plan.objective),
        )

    def draw(self, answer: Answer) -> Result:
        run = self._run
        if answer.best is None:
            failed = next(trial for trial in run.ledger.trials.values() if trial.status == "failed")
            raise WorkFailedError(
                f"There is no answer: trial {failed.number} failed. {failed.error}"
            )
        key = run.trainer.task(self._space.identity(answer.best.weights), run.plan.seed).key
        restore(run, self._on_a_worker, [key])
        best = as_best(run.ledger.trials[key])
        best.weights = answer.best.weights
        has_gaps = answer.cut_short or any(
            trial.stage == "search" and trial.status == "failed"
            for trial in run.ledger.trials.values()
        )
        # Apart from the ledger's, which holds the last answer until this one is whole.
        result = Result(
            cost=self._result.cost,
            baselines=self._result.baselines,
            fewest_trials=self._result.fewest_trials,
            most_trials=self._result.most_trials,
            answer_budget=run.plan.budget,
            verdict=answer.verdict,
            all_collapsed=best.collapsed,
            exhaustive=strategy_of(run.plan).exhaustive and not (run.plan.blend or has_gaps),
        )
        if not run.plan.subject.is_recorded:
            best.model_key = key
        if (training := run.plan.training) and result.baselines:
            best.test = self._evaluate(training, key, "test")
            result.baselines.base.test = self._evaluate(training, training.base_id, "test")
            if training.recipe.scale_advantages:
                with run.database.read() as db:
                    summary = memo.training_summary(db, key)
                best.raw_weights = summary.raw_weights if summary else None
            if answer.best_blends:
                result.best_blend = self._best_blend(training, answer)
        result.best = best
        result.notes = _notes(run.plan, result, answer)
        if came_out_differently(run.home.model(key)):
            result.notes.append(
                "The winner's checkpoint had been removed, and training it again gave another "
                "model, as other hardware can. Its validation scores may be the first model's."
            )
        return result

    def _constant_report(self, training: Training) -> ConstantReport:
        """Scored as this search's trials are: the dataset's own scores may be another version's."""
        with self._run.database.read() as db:
            imported = assets.get(db, Dataset, training.dataset).constant_report
        assert imported is not None
        evaluator, text = training.evaluator(self._run.home), imported.text

        def evaluate(split: Split) -> Evaluation:
            key = evaluator.constant_report_key
            measure = partial(evaluator.measure_constant_report, text, split)
            return self._evaluate(training, key, split, partial(self._on_a_worker, measure, key))

        return ConstantReport(text, evaluate("val"), evaluate("test"))

    def _best_blend(self, training: Training, answer: Answer) -> BestBlend:
        """Only now do blends get an image gain, which may show one of them as collapsed."""
        plan, runner = self._run.plan, blend_runner(self._run.home, self._run.plan)

        def task_of(blend: Observation) -> Task:
            return runner.task(self._space.identity(blend.weights), plan.seed)

        def save_and_measure(task: Task, split: Split) -> Measurement:
            restore(self._run, self._on_a_worker, runner.needed_models)
            return self._on_a_worker(partial(runner.measure_as_model, task, split), task.key)

        def evaluate(blend: Observation, split: Split) -> Evaluation:
            task = task_of(blend)
            return self._evaluate(training, task.key, split, partial(save_and_measure, task, split))

        best = best_of(
            [
                replace(blend, collapsed=evaluate(blend, "val").collapsed)
                for blend in answer.best_blends
            ]
        )
        key = task_of(best).key
        validation, test = evaluate(best, "val"), evaluate(best, "test")
        if self._run.trainer.lacks_checkpoint(key):
            save_and_measure(task_of(best), "val")
        return BestBlend(
            mix=runner.mix(best.weights),
            score=objective_value(validation, plan.objective),
            trial=self._run.ledger.trials[key].number,
            collapsed=best.collapsed,
            validation=validation,
            test=test,
            model_key=key,
        )

    def _evaluate(
        self, training: Training, model: str, split: Split, measure: Measure | None = None
    ) -> Evaluation:
        evaluator = training.evaluator(self._run.home)
        with self._run.database.read() as db:
            measurement = memo.find_measurement(db, model, evaluator.method, split)
        if measurement is None:
            as_stored = partial(evaluator.measure, model, split)
            measurement = measure() if measure else self._on_a_worker(as_stored, model)
            with self._run.database.write() as db:
                memo.save_measurement(db, model, evaluator.method, split, measurement)
        assert measurement.evaluation is not None
        return measurement.evaluation


def _notes(plan: Plan, result: Result, answer: Answer) -> list[str]:
    assert result.best is not None
    notes = []
    if result.all_collapsed:
        notes.append(
            f"Every {'finalist' if plan.blend else 'trial'} collapsed: each writes too few "
            "distinct reports or gains nothing from the image. Do not use these weights; try a "
            "lower learning_rate or a better base."
        )
    elif (validation := result.best.validation) and validation.gain_is_within_chance:
        notes.append(
            f"The winner's image gain ({validation.image_gain:.3f}) is no more than chance can "
            "give, so its reports may not depend on the image."
        )
    if failed := result.cost.failed:
        notes.append(f"{failed} of the trials failed, so better weights may have been missed.")
    if result.verdict:
        notes.append(result.verdict.text)
    elif plan.subject.is_recorded:
        notes.append("This result rests on one recorded score per combination.")
    elif result.cost.grid_size == 1:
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
        ):
            if score >= result.best.score:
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
