"""The local-optimal weight search of Xu et al. (Algorithm 1), as their Table IV runs it."""

from rewardtune.search_service.strategies.base import Decision, Round, Rounds, Strategy, best_of
from rewardtune.search_service.strategies.space import Weights


class Greedy(Strategy):
    """Probe each free weight one step up, try all values of the best, fix it, and repeat."""

    summary = "The paper's search: finds the most influential weight, fixes it, repeats."
    varies_one_weight = True

    def rounds(self) -> Rounds:
        current = self.space.start
        free = [name for name, values in self.space.values.items() if len(values) > 1]
        if self.space.size == 1:
            yield Round("Score the only combination", [current])
            return
        while free:
            probes = {name: self._probe(current, name) for name in free}
            probes = {name: probe for name, probe in probes.items() if self.space.allows(probe)}
            if not probes:
                return
            # The current point does not decide the probes, so the first round runs it beside them.
            _, *probed = yield Round("Probe each free weight", [current, *probes.values()])
            leader = best_of(probed)
            name = list(probes)[probed.index(leader)]
            yield Decision(f"{name} is the most influential", leader.weights)

            # In the order first asked, so that a tie goes the same way here and in the answer.
            values = dict.fromkeys([current[name], leader.weights[name], *self.space.values[name]])
            line = [{**current, name: value} for value in values]
            tried = yield Round(f"Try each value of {name}", list(filter(self.space.allows, line)))
            current = best_of(tried).weights
            free.remove(name)
            yield Decision(f"{name} is fixed at {current[name]}", current)

    def _probe(self, current: Weights, name: str) -> Weights:
        values = self.space.values[name]
        position = values.index(current[name])
        return {**current, name: values[position + 1 if position + 1 < len(values) else -2]}

    def bounds(self) -> tuple[int, int]:
        counts = [len(values) for values in self.space.values.values() if len(values) > 1]
        fewest = 1 + sum(count - 1 for count in counts)
        most = fewest + len(counts) * (len(counts) - 1) // 2
        repeats = self.space.scale_free and len(counts) <= 2
        if repeats or (self.space.needs_a_reward and self.space.has_zero):
            # The last line may repeat ratios already scored, as 2:2 repeats 1:1, or be all zeros.
            fewest -= max(counts, default=1) - 1
        return fewest, min(most, self.space.distinct_size)
