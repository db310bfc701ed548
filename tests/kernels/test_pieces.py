import re
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from tmlib.kernels.pieces import split


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.text(st.sampled_from("ab \n\0\xa0é北\ud800"), max_size=60), max_size=6))
def test_pieces_are_numbered_as_they_first_appear(texts):
    expected = [re.findall("[^\0- ]+", text) for text in texts]
    pieces, offsets, distinct = split(texts)
    assert [[distinct[n] for n in pieces[a:b]] for a, b in pairwise(offsets)] == expected
    assert distinct == list(dict.fromkeys(sum(expected, [])))
