"""Search guided by models of the goal's metrics, which pool the evidence of all trials."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from rewardtune.search_service.strategies.base import Observation, Outlook, Round, Rounds, Strategy
from rewardtune.search_service.strategies.candidates import Candidates
from rewardtune.search_service.strategies.evidence import Memory, can_win, is_sound
from rewardtune.search_service.strategies.values import Combination

if TYPE_CHECKING:
    from rewardtune.search_service.strategies.adviser import Adviser
    from rewardtune.search_service.strategies.beliefs import Modeller

USUAL_TRIALS = 20
# Rounds hold two trials, and two more after every so many, when each tells less.
ROUND_GROWS_EVERY = 24
# So many trials follow a preview.
PREVIEWED_TRIALS = 4
# Where it is wrong, trials that follow it would never show that. So these then go elsewhere.
CHECKING_TRIALS = 2


class Guided(Strategy):
    """Spread a few trials over the space, then try where Gaussian processes hope for the most."""

    summary = "Fits a model to all scores, the memo's too, and needs fewer trainings."
    learns_from_earlier = True
    searches_ranges = True
    note_on_ranking = "The winner is the best by a model fitted to all trials, not by one score."

    @property
    def default_max_trials(self) -> int:
        return max(USUAL_TRIALS, 2 * self._free_axes + 6)

    def rounds(self) -> Rounds:
        observations: list[Observation] = []
        while True:
            done = len(observations)
            size = self._round_size(done)
            asked = list(self.begun[done : done + size])
            while len(asked) < size and (another := self.one_more(observations, asked)):
                asked.append(another)
            if not asked:
                return
            observations += yield Round(self._purpose(done), asked)

    def one_more(
        self, observations: Sequence[Observation], pending: Sequence[Combination]
    ) -> Combination | None:
        asked = len(observations) + len(pending)
        if not asked and (self.space.baseline or 0 in self._design):
            return self.space.start
        adviser = self._adviser(observations)
        if asked in self._design:
            return adviser.least_known(pending)
        return adviser.most_promising(pending)

    def bounds(self) -> tuple[int, int]:
        grid = self._candidates.grid
        trials = grid.distinct_size + (grid.locate(*grid.split(self.space.start)) is None)
        return trials, trials

    def ranking(self, observations: Sequence[Observation]) -> list[Observation]:
        """By the models, since the highest of many noisy scores is mostly the luckiest."""
        by_score = super().ranking(observations)
        contenders = list(filter(can_win, by_score))
        # Here a trial that went wrong must not drag its sound neighbours down.
        sound = list(filter(is_sound, observations))
        scores = {each.score for each in self._memory.joined_with(sound) if is_sound(each)}
        if len(contenders) < 2 or len(scores) < 2:
            return by_score
        at = self._modeller.features([each.combination for each in contenders])
        order = (-self._adviser(sound).beliefs.merit(at)).argsort(kind="stable")
        return [contenders[place] for place in order] + by_score[len(contenders) :]

    def outlook(self, observations: Sequence[Observation]) -> Outlook | None:
        from rewardtune.search_service.strategies.outlook import outlook_of

        return outlook_of(self._adviser(observations))

    def _round_size(self, done: int) -> int:
        if self.parallel:
            return self.parallel
        if done < self._design.start:
            # Each trial corrects a predicted limit so much that the next should wait for it.
            return 1 if self.goal.limits else min(2, self._design.start - done)
        return max(self._design.stop - done, 2 * (1 + done // ROUND_GROWS_EVERY))

    def _purpose(self, done: int) -> str:
        if self.space.size == 1:
            return "Score the only combination"
        if done in self._design:
            return "Spread trials over the space"
        return "Try what the model finds most promising"

    @cached_property
    def _design(self) -> range:
        """The trials that go where the model knows least. Without a preview they are the first:
        enough, with the earlier ones, to fit a slope to each axis, and an even number."""
        if self.prior and self._modeller.has_preview:
            return range(PREVIEWED_TRIALS, PREVIEWED_TRIALS + CHECKING_TRIALS)
        missing = max(0, self._free_axes + 1 - sum(each.score is not None for each in self.earlier))
        return range(missing + missing % 2)

    @property
    def _free_axes(self) -> int:
        return sum(len(values) > 1 for values in self.space.axes.values())

    def _adviser(self, observations: Sequence[Observation]) -> "Adviser":
        """The last is kept, so that the proposals between two results share one fit."""
        from rewardtune.search_service.strategies.adviser import Adviser

        kept = self._last_adviser
        if not kept or kept[0].observations != list(observations):
            kept[:] = [Adviser(self._modeller, self._memory, observations, self.seed)]
        return kept[0]

    @cached_property
    def _last_adviser(self) -> list["Adviser"]:
        return []

    @cached_property
    def _modeller(self) -> "Modeller":
        # scipy takes half a second to import, which only a proposal should pay.
        from rewardtune.search_service.strategies.beliefs import Modeller

        return Modeller(self._candidates, self.goal, self.prior, self.seed)

    @cached_property
    def _memory(self) -> Memory:
        return Memory(self.space, self.earlier, self.seed)

    @cached_property
    def _candidates(self) -> Candidates:
        return Candidates(self.space)
