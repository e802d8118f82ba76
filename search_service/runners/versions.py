"""The versions of the code that a search's scores depend on."""

from dataclasses import dataclass
from typing import Self

from rewardtune.search_service.errors import ConflictError
from rewardtune.trainer.clinical.rules import rules_id
from rewardtune.trainer.metrics.names import EVALUATION_VERSION
from rewardtune.trainer.settings import TRAINING_VERSION

# Part of a blend's memo key: raise it whenever the same weights would give another mix.
BLEND_VERSION = 1


@dataclass(frozen=True)
class Versions:
    """Scores from code of different versions are never ranked together."""

    training: int
    evaluation: int
    labeller: str
    blend: int | None = None
    """None where nothing is blended."""

    @classmethod
    def installed(cls, blend: bool = False) -> Self:
        return cls(
            TRAINING_VERSION, EVALUATION_VERSION, rules_id(), BLEND_VERSION if blend else None
        )

    @property
    def pinned(self) -> dict[str, int | str]:
        return {name: version for name, version in vars(self).items() if version is not None}

    def why_outdated(self) -> str | None:
        """Why the installed code cannot add to a search that began with these versions."""
        now = self.installed(blend=True)
        changed = [name for name, version in self.pinned.items() if version != now.pinned[name]]
        if not changed:
            return None
        changes = " and ".join(
            f"{name} (version {getattr(self, name)}, now {getattr(now, name)})" for name in changed
        )
        reuse = "" if "training" in changed else " It reuses the trainings that still hold."
        return (
            f"This search cannot go on: rewardtune has changed its {changes}, so new scores could "
            f"not be ranked with the old. Launch a new search.{reuse}"
        )

    def require_installed(self) -> None:
        if cause := self.why_outdated():
            raise ConflictError(cause)
