"""From a report, raw or tokenised, to its concepts and its 14 labels."""

from dataclasses import dataclass

from rewardtune.trainer.clinical.clauses import clauses
from rewardtune.trainer.clinical.concepts import (
    NO_FINDING,
    OBSERVATIONS,
    POLARITIES,
    PRESENT,
    SUPPORT_DEVICES,
    Concept,
    Polarity,
)
from rewardtune.trainer.clinical.rules import Term, find_terms

Labels = dict[str, Polarity | None]

# As in CheXpert, an organ that is only called stable may be stably enlarged.
_POLARITY_OF_STATE: dict[str, Polarity] = {
    "normal": "negative",
    "enlarged": "positive",
    "borderline": "uncertain",
    "stable": "uncertain",
}


@dataclass(slots=True)
class _Mention:
    term: Term
    polarity: Polarity | None
    attributes: list[str]


def find_concepts(report: str) -> list[Concept]:
    """Clause by clause, without repeats."""
    concepts = (
        Concept(each.term.name, each.term.observation, each.polarity, _once(each.attributes))
        for clause in clauses(find_terms(report))
        for each in (*_organs(clause), *_findings(clause))
        if each.polarity
    )
    return list(dict.fromkeys(concepts))


def label(report: str) -> Labels:
    """Each observation's polarity; None where the report does not speak of it."""
    labels: Labels = dict.fromkeys(OBSERVATIONS)
    concepts = sorted(find_concepts(report), key=lambda each: POLARITIES.index(each.polarity))
    labels |= {each.observation: each.polarity for each in concepts if each.observation}
    found = {name for name, polarity in labels.items() if polarity in PRESENT}
    labels[NO_FINDING] = None if found - {SUPPORT_DEVICES} else "positive"
    return labels


def _findings(clause: list[Term]) -> list[_Mention]:
    found: list[_Mention] = []
    polarity: Polarity = "negative" if clause[0].kind == "denies" else "positive"
    attributes: list[str] = []
    # What last joined the finding before to the terms that follow it.
    joint = None
    for term in clause:
        match term.kind:
            case "finding":
                found.append(_Mention(term, polarity, attributes))
                if joint == "alternative" and polarity != "negative":
                    found[-2].polarity = found[-1].polarity = "uncertain"
                attributes, joint = [], None
            case "attribute" if joint == "place":
                found[-1].attributes.append(term.name)
            case "attribute":
                attributes.append(term.name)
            case "state" if term.name == "stable":
                attributes.append(term.name)
            case "organ":
                attributes = []
            case "place" | "link" | "alternative" if found:
                joint = term.kind
            case "doubts" if polarity != "negative":
                polarity, joint = "uncertain", None
            case "denies_before":
                for mention in found:
                    mention.polarity = "negative"
            case "doubts_before" if found:
                found[-1].polarity = "uncertain"
    if found:
        found[-1].attributes += attributes
    return found


def _organs(clause: list[Term]) -> list[_Mention]:
    """A state describes the organs before it, or else, if none waits for one, those after it."""
    found: list[_Mention] = []
    subjects: list[_Mention] = []
    state_ahead: str | None = None
    attributes: list[str] = []
    # After "is" or "stable and", a state can only speak of the subjects.
    is_predicate, previous = False, ""

    def describe(organ: _Mention, state: str) -> None:
        denied = state == "enlarged" and clause[0].kind == "denies"
        organ.polarity = "negative" if denied else _POLARITY_OF_STATE[state]
        organ.attributes = {"stable": [state], "enlarged": attributes}.get(state, [])

    for term in clause:
        match term.kind:
            case "organ":
                found.append(_Mention(term, None, []))
                subjects.append(found[-1])
                is_predicate = False
                if state_ahead:
                    describe(found[-1], state_ahead)
            case "structure":
                subjects = [each for each in subjects if not each.polarity]
            case "state":
                # "Stable" says least, so it replaces no other state and leaves room for one.
                is_weak = term.name == "stable"
                replaces = is_predicate and not is_weak
                waiting = [each for each in subjects if replaces or not each.polarity]
                for organ in waiting:
                    describe(organ, term.name)
                if waiting or is_predicate:
                    state_ahead, attributes = None, []
                elif not (is_weak and state_ahead and not subjects):
                    state_ahead = term.name
                if not is_weak:
                    subjects, is_predicate = [], False
            case "verb":
                is_predicate = True
            case "link" if previous == "state" and subjects:
                is_predicate = True
            case "article" | "place" if not subjects:
                is_predicate = False
            case "attribute":
                attributes = [*attributes, term.name]
            case "finding":
                subjects, state_ahead, attributes, is_predicate = [], None, [], False
        previous = term.kind
    return found


def _once(words: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(words))
