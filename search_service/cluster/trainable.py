"""The light trainable that Tune's trials run."""

from typing import Any

from rewardtune.search_service.cluster.attempt import Attempt

# isort: split
from ray import tune


class JobTrainable(tune.Trainable):
    """Waits for a worker to run its job.

    An actor keeps its resources while it lives, and would keep them from a search that its own is
    waiting for. So cores and GPUs belong to Ray's task workers, not to these actors.
    """

    @classmethod
    def default_resource_request(cls, config: dict[str, Any]) -> tune.PlacementGroupFactory:
        # Tune refuses an actor that asks for nothing at all.
        return tune.PlacementGroupFactory([{"memory": 2**20}])

    def step(self) -> dict[str, Any]:
        attempt: Attempt = self.config["attempt"]
        return {"done": True, "reply": attempt.make()}

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        return True
