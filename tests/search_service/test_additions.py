"""A strategy, a runner or a reward is one file and one line of a registry."""

import json
import re
import subprocess
import sys
from pathlib import Path

from rewardtune.search_service.settings import Settings
from rewardtune.search_service.views.choices import list_choices

ROOT = Path(__file__).parents[2]
WITH_ADDITIONS = """
from tests.support.additions import Hill, register
register()

import json, pathlib, sys
from rewardtune.search_service.planning.estimate import Done, estimate
from rewardtune.search_service.schemas.plans import Plan
from rewardtune.search_service.schemas.requests import SearchRequest
from rewardtune.search_service.settings import Settings
from rewardtune.search_service.views.choices import list_choices
from rewardtune.search_service.views.comparison import compare
from tests.search_service.test_search_run import Bench, complete

request = SearchRequest(base="any", strategy="backwards", metrics=["brevity"])
request.refuse_other_rewards(Settings().reward_names)
bench = Bench(pathlib.Path(sys.argv[1]))
plan = Plan(strategy="backwards", space={"height": [1, 2, 3]}, subject=Hill(peak=2))
run = bench.start(plan)
best = complete(run).best
with bench.database.read() as db:
    (compared,) = compare(db, [run.ledger.search_id]).searches
    again = estimate(db, bench.home, plan, workers=1, done=Done()).most_trainings
seen = [best.weights, compared.trained, compared.plan.subject.title, again]
print(json.dumps([seen, list_choices(Settings()).model_dump()]))
"""


def test_additions_are_offered_stored_run_and_compared(tmp_path):
    printed = subprocess.check_output([sys.executable, "-c", WITH_ADDITIONS, tmp_path], cwd=ROOT)
    seen, choices = json.loads(printed)
    assert seen == [{"height": 2}, 3, "a hill at 2", 0]
    assert choices["strategies"][-1]["summary"] == "From the last combination to the first."
    assert choices["rewards"][-1] == {"name": "brevity", "title": "Brevity", "default": False}


def test_the_dashboard_names_no_choice():
    choices = list_choices(Settings())
    names = {each.name for each in (*choices.strategies, *choices.presets, *choices.rewards)}
    names.update(choices.architectures)
    names -= {"medium"}  # A word of dates, too.
    found = {
        (file.name, name)
        for file in (ROOT / "api/dashboard/static/js").rglob("*.js")
        for name in names.intersection(re.findall(r'"([\w-]+)"', file.read_text()))
    }
    # As a column of every evaluation, whether or not it was a reward.
    assert found == {("evaluations.js", "clinical_f1")}
