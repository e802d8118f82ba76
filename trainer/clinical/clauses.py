"""Cuts a report into clauses, across which no cue reaches.

Tokenised reports have no commas, and some have no full stops, so word order has to show where a
clause ends: "no effusion or pneumothorax | mild cardiomegaly".
"""

from collections.abc import Iterable, Iterator

from rewardtune.trainer.clinical.rules import Term, deniable_attributes

# The kinds of term that a clause can end with, and those that only begin one.
_LAST = frozenset({"finding", "seen", "organ", "structure"})
_FIRST = frozenset({"article", "organ", "state"})
# Far above any real clause. It keeps the work linear in a text that repeats one word.
_MAX_TERMS = 50


def clauses(terms: Iterable[Term]) -> Iterator[list[Term]]:
    clause: list[Term] = []
    for term in terms:
        if clause and (term.kind in ("boundary", "denies") or _is_complete(clause, term)):
            yield clause
            clause = []
        if term.kind != "boundary":
            clause.append(term)
            if term.kind in ("denies_before", "doubts_before"):
                yield clause
                clause = []
    if clause:
        yield clause


def _is_complete(clause: list[Term], following: Term) -> bool:
    """Whether the clause has named a finding, and the term cannot go on from there."""
    if len(clause) >= _MAX_TERMS:
        return True
    last = clause[-1].kind
    if last not in _LAST:
        return False
    kinds = [term.kind for term in clause]
    # In "or visualized effusion", the participle ends nothing.
    if "finding" not in kinds or kinds[-2:] == ["alternative", "seen"]:
        return False
    if following.kind in _FIRST or (last, following.kind) == ("structure", "verb"):
        return True
    if following.kind not in ("finding", "attribute", "structure"):
        return False
    # A list ends with the finding after its "or".
    if last == "seen" or (last == "finding" and "alternative" in kinds[kinds.index("finding") :]):
        return True
    is_new = following.kind == "attribute" and following.name not in deniable_attributes()
    return is_new and kinds[0] == "denies"
