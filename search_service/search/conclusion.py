"""From a strategy's answer to the result that people read. Only here is the test split used."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from rewardtune.search_service.errors import WorkFailedError
from rewardtune.search_service.preview.guidance import match_of
from rewardtune.search_service.runners.base import Measurement, Task, objective_value
from rewardtune.search_service.runners.baselines import (
    Baseline,
    ConstantBaseline,
    RetrievalBaseline,
)
from rewardtune.search_service.runners.scst import Training, came_out_differently
from rewardtune.search_service.schemas.assets import Dataset
from rewardtune.search_service.schemas.plans import blend_runner, space_of, strategy_of
from rewardtune.search_service.schemas.searches import (
    Baselines,
    Best,
    BestBlend,
    ModelScores,
    Result,
)
from rewardtune.search_service.search.job import OnAWorker
from rewardtune.search_service.search.ledger import APART_FROM_ANSWER, as_best
from rewardtune.search_service.search.notes import notes_on
from rewardtune.search_service.search.restoration import restore
from rewardtune.search_service.search.run import SearchRun
from rewardtune.search_service.search.stages import Answer
from rewardtune.search_service.store import assets, memo, searches
from rewardtune.search_service.strategies.base import Observation, best_of
from rewardtune.search_service.tracking.progress import ProgressWriter
from rewardtune.trainer.results import ConstantReport, Evaluation, Retrieval, Split

Measure = Callable[[], Measurement]
T = TypeVar("T")


def _here(work: Callable[[], T], key: str, /) -> T:
    return work()


class Conclusion:
    def __init__(self, run: SearchRun, on_a_worker: OnAWorker = _here) -> None:
        self._run, self._on_a_worker = run, on_a_worker
        self._result, self._space = run.ledger.result, space_of(run.plan)

    def set_baselines(self) -> None:
        """Before the trials, so that each can be seen beside them."""
        if (training := self._run.plan.training) is None or self._result.baselines:
            return
        with self._run.database.read() as db:
            imported = assets.get(db, Dataset, training.dataset).constant_report
        assert imported is not None
        evaluator, objective = training.evaluator(self._run.home), self._run.plan.objective
        scores = partial(self._baseline, training, ConstantBaseline(evaluator, imported.text))
        constant = ConstantReport(imported.text, scores("val"), scores("test"))
        retrieval = self._baseline(training, RetrievalBaseline(evaluator), "val")
        base = self._evaluate(training, training.base_id, "val")
        self._result.baselines = Baselines(
            base=ModelScores(validation=base),
            constant_report=constant,
            retrieval=ModelScores(validation=retrieval),
            base_score=objective_value(base, objective),
            constant_report_score=objective_value(constant.validation, objective),
            retrieval_score=objective_value(retrieval, objective),
        )

    def finish(self, answer: Answer) -> None:
        result, search_id = self.draw(answer), self._run.ledger.search_id
        with self._run.database.write() as db:
            searches.save_result(db, search_id, result)
            searches.halt(db, search_id, "finished")

    def draw(self, answer: Answer) -> Result:
        run, trials = self._run, self._run.ledger.trials
        failed = [t for t in trials.values() if t.status == "failed" and t.stage != "history"]
        if answer.best is None:
            raise WorkFailedError(
                f"There is no answer: trial {failed[0].number} failed. {failed[0].error}"
            )
        has_gaps = answer.cut_short or any(trial.stage == "search" for trial in failed)
        verdict, raw_verdict, *_ = *answer.verdicts, None, None
        # Apart from the ledger's, which holds the last answer until this one is whole.
        result = Result(
            **{name: getattr(self._result, name) for name in APART_FROM_ANSWER},
            answer_budget=run.plan.budget,
            verdict=verdict,
            raw_verdict=raw_verdict,
            outlook=answer.outlook,
            preview=match_of(run.plan, run.context.prior, run.ledger.contenders()),
            exhaustive=strategy_of(run.plan).exhaustive and not (run.plan.blend or has_gaps),
        )
        key = run.task_for(answer.best.combination, run.plan.seed).key
        if answer.best.shortfall:
            result.closest = trials[key]
        else:
            restore(run, self._on_a_worker, [key])
            result.best, result.all_collapsed = as_best(trials[key]), answer.best.collapsed
            result.best.weights = answer.best.weights
            self._add_models(result, result.best, key, answer)
        result.notes = notes_on(run.plan, result, answer, run.ledger.contenders())
        if result.best and came_out_differently(run.home.model(key)):
            result.notes.append(
                "The winner's checkpoint had been removed, and training it again gave another "
                "model, as other hardware can. Its validation scores may be the first model's."
            )
        return result

    def _add_models(self, result: Result, best: Best, key: str, answer: Answer) -> None:
        subject, training = self._run.plan.subject, self._run.plan.training
        if not (subject.is_recorded or subject.is_external):
            best.model_key = key
        if not (training and result.baselines):
            return
        best.test = self._evaluate(training, key, "test")
        result.baselines.base.test = self._evaluate(training, training.base_id, "test")
        if result.baselines.retrieval:
            self._test_retrieval(training, result.baselines.retrieval)
        if training.recipe_with(best.params).scale_advantages:
            with self._run.database.read() as db:
                summary = memo.training_summary(db, key)
            best.raw_weights = summary.raw_weights if summary else None
        if answer.best_blends:
            result.best_blend = self._best_blend(training, answer)

    def _baseline(self, training: Training, baseline: Baseline, split: Split) -> Evaluation:
        key = baseline.key
        measure = partial(baseline.measure, split, ProgressWriter(self._run.home.progress(key)))
        return self._evaluate(training, key, split, partial(self._on_a_worker, measure, key))

    def _test_retrieval(self, training: Training, scores: ModelScores) -> None:
        retrieval = RetrievalBaseline(training.evaluator(self._run.home))
        scores.test = self._baseline(training, retrieval, "test")
        with self._run.database.write() as db:
            dataset = assets.get(db, Dataset, training.dataset)
            if dataset.retrieval is None:
                dataset.retrieval = Retrieval(scores.validation, scores.test)
                assets.save(db, dataset)

    def _best_blend(self, training: Training, answer: Answer) -> BestBlend:
        """Only now do blends get an image gain, which may show one of them as collapsed."""
        plan, runner = self._run.plan, blend_runner(self._run.home, self._run.plan)

        def task_of(blend: Observation) -> Task:
            return runner.task_for(self._space, blend.weights, plan.seed)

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
