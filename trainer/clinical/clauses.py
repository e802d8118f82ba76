"""Cuts a report into clauses, across which no cue reaches.

Tokenised reports have no commas, and some have no full stops, so word order has to show where a
clause ends: "no effusion or pneumothorax | mild cardiomegaly".
"""

from collections.abc import Iterable, Iterator

from trainer.clinical.rules import Term, deniable_attributes

# The kinds of term that a clause can end with, and those that only begin one.
_LAST = frozenset({"finding", "seen", "organ", "structure"})
_FIRST = frozenset({"article", "organ", "structure", "state"})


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
    last = clause[-1].kind
    if last not in _LAST:
        return False
    kinds = [term.kind for term in clause]
    if "finding" not in kinds:
        return False
    if following.kind in _FIRST:
        return True
    if following.kind not in ("finding", "attribute"):
        return False
    if last == "seen":
        return True
    # A list ends with the finding after its "or".
    list_is_closed = last == "finding" and "alternative" in kinds[kinds.index("finding") :]
    if kinds[0] != "denies":
        return list_is_closed
    return list_is_closed or (
        following.kind == "attribute" and following.name not in deniable_attributes()
    )
