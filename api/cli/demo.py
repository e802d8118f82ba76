"""The whole job in miniature, on drawn phantoms."""

import sys

from rewardtune.api.cli.display import show
from rewardtune.api.cli.waiting import require_finished, wait_with_progress
from rewardtune.api.client import Client, WorkT
from rewardtune.api.connection import connect
from rewardtune.search_service.home import Home
from rewardtune.search_service.schemas.assets import DatasetRequest
from rewardtune.search_service.schemas.requests import BaseRequest, SearchRequest
from rewardtune.search_service.settings import Settings
from rewardtune.trainer.importing.synthetic import draw_phantoms

NAME = "synthetic-demo"


def run_demo(as_json: bool) -> None:
    with connect() as client:
        if not any(d.name == NAME and d.status == "finished" for d in client.datasets()):
            _say("Drawing synthetic X-rays, whose findings decide their reports.")
            folder = Home.open(Settings().home).root / NAME
            draw_phantoms(folder)
            _finish(
                client, client.add_dataset(DatasetRequest(name=NAME, path=folder, preset="demo"))
            )
        if not any(base.name == NAME and base.status == "finished" for base in client.bases()):
            _say("Pretraining a small m-linear model.")
            _finish(client, client.pretrain(BaseRequest(name=NAME, dataset=NAME)))
        searches = []
        for strategy in ("greedy", "grid"):
            _say(f"Running a {strategy} search over three metrics, with weights up to 3.")
            request = SearchRequest(
                name=f"Synthetic demo, {strategy}",
                base=NAME,
                strategy=strategy,
                metrics=["bleu4", "cider", "meteor"],
                max_weight=3,
            )
            searches.append(_finish(client, client.launch(request)))
        comparison = client.compare([search.id for search in searches])
    if not as_json:
        print("\nGreedy against grid, with real SCST on synthetic data:\n")
    show(comparison, as_json)
    _say("`rewardtune serve` shows both searches in the dashboard.")


def _finish(client: Client, work: WorkT) -> WorkT:
    return require_finished(wait_with_progress(client, work))


def _say(text: str) -> None:
    print(text, file=sys.stderr)
