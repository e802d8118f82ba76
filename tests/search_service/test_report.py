"""Reports of searches that are played against real SQLite, without Ray."""

import io
import itertools
import zipfile
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from rewardtune.search_service.planning.plans import earlier_observations, plan_search
from rewardtune.search_service.planning.runs.history import import_history
from rewardtune.search_service.report import latex
from rewardtune.search_service.report.costs import cost_caption, costs_of
from rewardtune.search_service.report.facts import gather_facts
from rewardtune.search_service.report.files import report_archive
from rewardtune.search_service.report.methods import methods_of
from rewardtune.search_service.report.record import record_of
from rewardtune.search_service.schemas.record import SearchRecord
from rewardtune.search_service.schemas.requests import SearchRequest
from rewardtune.search_service.schemas.searches import Cost, Result
from rewardtune.search_service.search.conclusion import Conclusion
from rewardtune.search_service.search.run import SearchRun
from rewardtune.search_service.settings import RegisteredCommand, Settings
from rewardtune.search_service.store import history, searches
from rewardtune.search_service.views.reading import Reader
from rewardtune.trainer.errors import InputError
from tests.search_service.test_search_run import Bench, complete
from tests.support.reports import compile_latex
from tests.support.tables import peaked_table

ODD = r"[a]_b $x^2$ \input{y} 5% & #1 <b>*c*|d ~é λ 肺"


class Desk(Bench):
    def store(self, **fields):
        request, settings = SearchRequest(**fields), Settings(home=self.home.root)
        settings.runners = {"mine": RegisteredCommand(command="echo {style}", version="2")}
        with self.database.write() as db:
            plan = plan_search(db, request, settings)
            earlier = earlier_observations(db, self.home, plan, request.earlier)
            imported = import_history(request.history, plan)
            plan.subject.save(self.home)
            empty = Result(cost=Cost(grid_size=27), fewest_trials=1, most_trials=27)
            search_id = searches.create(db, request.name, plan, empty, earlier)
            history.save_trials(db, search_id, imported, 1)
        return search_id

    def search(self, seconds=None, **fields):
        search_id = self.store(**fields)
        complete(run := SearchRun(self.home, self.database, search_id), seconds=seconds)
        Conclusion(run).finish(run.answer)
        return self.facts(search_id)

    def facts(self, search_id):
        with self.database.read() as db:
            return gather_facts(Reader(self.home, db), search_id)


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path / "author")


def stored(facts):
    return SearchRecord.model_validate_json(record_of(facts).model_dump_json())


def odd_table():
    return [
        {
            f"weights.{ODD}": odd,
            "weights.cider": cider,
            "params.style": style,
            "score": 2 - (odd - 2) ** 2 / 10 + cider / 20 + len(style) / 1000,
            "reported.f1": odd / 4 - cider / 30,
            "reported.words": 40 + odd * cider,
        }
        for odd, cider, style in itertools.product((1, 2, 3), (0.5, 1, 2), ("plain", ODD))
    ]


def test_a_record_reruns_to_the_same_search_in_another_home(desk, tmp_path):
    table = peaked_table()
    desk.search(table=table, strategy="grid", max_trials=5)
    runs = [table[20], table[25] | {"score": 1 / 3}]
    first = desk.search(
        table=table, history=runs, max_trials=4, seed=3, require=["score>=1.9312345"]
    )
    assert "learnt from 5 earlier trials and 2 imported runs, whose" in cost_caption(first, [])
    record = stored(first)
    again = Desk(tmp_path / "reviewer").search(**record.request)
    assert (stored(again).trials, stored(again).winner) == (record.trials, record.winner)
    assert again.plan.require == first.plan.require
    assert record.differences(again.search, again.trials) == []

    uninformed = Desk(tmp_path / "other").search(**record.request | {"earlier": None})
    assert "did not score" in record.differences(uninformed.search, uninformed.trials)[0]
    with pytest.raises(InputError, match=r"earlier\.0: it must have the weights"):
        desk.store(table=table, earlier=[{"weights": {"other": 1}, "score": 1}])


def test_a_rerun_is_not_cut_short_by_time_and_other_scores_are_noticed(desk, tmp_path):
    record = stored(desk.search(table=peaked_table(), max_seconds=25, seconds=10))
    again = Desk(tmp_path / "faster").search(**record.request)
    assert again.search.cost.trained == 3
    assert record.differences(again.search, again.trials) == []
    other = desk.search(**record.request | {"table": peaked_table(peak=2.5)})
    table, scores = record.differences(other.search, other.trials)
    assert table.startswith("Its table has the content id")
    assert scores == "3 of its trials score otherwise, by up to 0.5."


@pytest.mark.parametrize(
    "fields",
    [
        {"table": odd_table(), "front": ["score", "-words"]} | {"baseline": {"style": ODD}},
        {"table": "a,b,score\n1,4,2\n2,4,3\n", "metrics": ["b", "a"]},
        {"table": "weights.a,weights.b,score\n1,1,2\n1,2,3\n2,1,4\n"},
        {"runner": "mine", "max_weight": 100, "allow_zero": True},
        {"command": "echo {b} {a} {seed}", "version": "3", "scale_free": True, "confirm": 4}
        | {"metrics": ["b", "a"], "fixed": {"b": 0.25}, "objective": {"f1": -2.0}},
        {"external": True, "memo": "m", "strategy": "guided", "range_steps": 9, "parallel": 2}
        | {"weight": {"b": "log:0.01..1", "a": "0,1"}, "param": {"n": "int:1..3", "k": "y,x"}}
        | {"baseline": {"b": 7}, "require": ["f1>=base", "cost<=-1e-07"], "cold": True},
    ],
)
def test_a_records_request_gives_the_same_plan(desk, fields):
    first = desk.facts(desk.store(**fields))
    record = stored(first)
    again = desk.facts(desk.store(**record.request))
    apart = {"readings": True, "subject": {"id"} if first.plan.subject.is_external else set()}
    assert again.plan.model_dump_json(exclude=apart) == first.plan.model_dump_json(exclude=apart)
    assert "/" not in record.model_dump_json()
    assert "Unfinished search" in record.marks
    assert "No trial has finished" in methods_of(first)


def test_greedy_and_the_grid_are_projected_until_they_are_run(desk):
    guided = desk.search(table=peaked_table(), strategy="guided", max_trials=2)
    desk.search(table=peaked_table(), max_trials=3)

    def costs():
        found = costs_of(desk.facts(guided.search.id))
        return [(cost.trainings, cost.projected, cost.score) for cost in found[1:]]

    assert costs() == [((7, 10), True, None), ((27, 27), True, None)]
    for strategy in ("greedy", "grid"):
        desk.search(table=peaked_table(), strategy=strategy)
    assert costs() == [((9, 9), False, 2.0), ((27, 27), False, 2.0)]


def test_a_search_without_a_winner_says_so(desk):
    facts = desk.search(table=peaked_table(), require=["score>=3"])
    assert "so there is no winner. The closest (BLEU-4 = 1, CIDEr = 1, METEOR = 2)" in methods_of(
        facts
    )
    assert record_of(facts).winner is None


def test_users_text_stays_text_and_the_latex_compiles(desk, tmp_path):
    front = ["score", "f1", "-words"]
    facts = desk.search(table=odd_table(), strategy="grid", name=ODD, front=front)
    folder = tmp_path / "paper"
    zipfile.ZipFile(io.BytesIO(report_archive(facts))).extractall(folder)

    tokens = MarkdownIt("js-default", {"html": True}).parse((folder / "report.md").read_text())
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "image"}
    assert {ODD, f"Reward weights: {ODD}"} <= {child.content for child in inline}

    figures = sorted(folder.glob("figures/*.svg"))
    assert [file.stem for file in figures] == ["cost", "effects", "front", "progress"]
    drawn = {file.stem: list(ElementTree.parse(file).getroot().itertext()) for file in figures}
    assert any(text.startswith(r"[a]_b $x^2$ \i") for text in drawn["effects"])
    assert all("Simulated on recorded results" in texts for texts in drawn.values())
    assert all("Simulated on recorded" in file.read_text() for file in folder.glob("tables/*"))
    compile_latex(folder)


@pytest.mark.parametrize(
    ("text", "spelling"),
    [
        (r"\input{a}_5%", r"\textbackslash{}input\{a\}\_5\%"),
        ("--set a\n\n[b]", "-{}-set a {[}b{]}"),
        ("Müller λ 肺", r"M\"{u}ller $\lambda$ {[U+80BA]}"),
    ],
)
def test_latex_spells_text(text, spelling):
    assert latex.escaped(text) == spelling
