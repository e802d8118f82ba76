from hypothesis import given
from hypothesis import strategies as st

from rewardtune.search_service.strategies.space import Space


@st.composite
def spaces(draw):
    free = tuple(range(draw(st.integers(0, 1)), draw(st.integers(1, 6)) + 1))
    columns = st.just(free) | st.tuples(st.integers(1, 4))
    values = draw(st.lists(columns, min_size=1, max_size=4))
    return Space({f"m{at}": column for at, column in enumerate(values)}, draw(st.booleans()))


@given(spaces())
def test_sizes_equal_a_count(space):
    assert space.size == len(list(space))
    assert space.distinct_size == len({space.identity(weights) for weights in space})


@given(spaces(), spaces())
def test_locates_exactly_the_stored_trials_that_it_holds(space, other):
    held = {space.identity(weights) for weights in space}
    for identity in held | set(map(space.identity, Space(other.values, space.scale_free))):
        located = space.locate(dict(identity))
        assert (located and space.identity(located)) == (identity if identity in held else None)


def test_the_full_grid_repeats_130_ratios():
    space = Space({f"m{at}": (1, 2, 3, 4, 5) for at in range(7)}, scale_free=True)
    assert (space.size, space.distinct_size) == (78_125, 77_995)
