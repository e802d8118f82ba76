"""The local-optimal weight search of Xu et al. (Algorithm 1), as their Table IV runs it."""

from functools import cached_property

from rewardtune.search_service.strategies.base import Decision, Round, Rounds, Strategy, best_of
from rewardtune.search_service.strategies.space import Space
from rewardtune.search_service.strategies.values import Combination


class Greedy(Strategy):
    """Probe each free weight one step up, try all values of the best, fix it, and repeat."""

    summary = "The paper's search: finds the most influential weight, fixes it, repeats."
    varies_one_weight = True

    def rounds(self) -> Rounds:
        current, axes, allows = self.space.start, self._grid.axes, self.space.allows
        free = [name for name, values in axes.items() if len(values) > 1]
        if self._grid.size == 1:
            yield Round("Score the only combination", [current])
            return
        while free:
            probes = {name: self._probe(current, name) for name in free}
            probes = {name: probe for name, probe in probes.items() if allows(probe)}
            if not probes:
                return
            purpose = "Probe each free weight" + " and setting" * bool(self.space.params)
            # The current point does not decide the probes, so the first round runs it beside them.
            _, *probed = yield Round(purpose, [current, *probes.values()])
            leader = best_of(probed)
            name = list(probes)[probed.index(leader)]
            failed = leader.score is None
            why = "comes first, since every probe failed" if failed else "is the most influential"
            yield Decision(f"{name} {why}", probes[name])

            # In the order first asked, so that a tie goes the same way here and in the answer.
            values = dict.fromkeys([current[name], probes[name][name], *axes[name]])
            line = [{**current, name: value} for value in values]
            tried = yield Round(f"Try each value of {name}", list(filter(allows, line)))
            current = best_of(tried).combination
            free.remove(name)
            yield Decision(f"{name} is fixed at {current[name]}", current)

    def _probe(self, current: Combination, name: str) -> Combination:
        values = self._grid.axes[name]
        position = values.index(current[name])
        return {**current, name: values[position + 1 if position + 1 < len(values) else -2]}

    def bounds(self) -> tuple[int, int]:
        space = self._grid
        counts = [len(values) for values in space.axes.values() if len(values) > 1]
        fewest = 1 + sum(count - 1 for count in counts)
        most = fewest + len(counts) * (len(counts) - 1) // 2
        weights = sorted(len(values) for values in space.values.values() if len(values) > 1)
        repeats = space.scale_free and len(weights) <= 2
        if repeats or (space.needs_a_reward and space.has_zero):
            # A line may repeat ratios already scored, as 2:2 repeats 1:1, or be all zeros.
            lines = 2 if space.baseline else 1
            fewest -= sum(count - 1 for count in weights[-lines:])
        return fewest, min(most, space.distinct_size)

    @cached_property
    def _grid(self) -> Space:
        return self.space.with_its_start()
