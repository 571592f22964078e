"""Numbers and switches as people type them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinelearn._experiments.toml import values


@given(st.integers(-(10**30), 10**30), st.floats(allow_nan=False, allow_infinity=False))
def test_numbers_keep_every_digit_however_they_are_typed(n, x):
    for typed in (n, f" {n:_} ", f"{n}.00", str(n).replace("-", "−")):
        assert values.whole("seed", typed) == n
    for typed in (x, f" {x!r} ", f"{x:.17E}".replace("-", "−")):
        assert values.number("eta", typed) == x


@pytest.mark.parametrize(
    ("on", "off"), [(True, False), (1, 0), (1.0, 0.0), ("Yes", " no"), ("ON", "off"), ("t", "F")]
)
def test_the_spellings_of_a_switch(on, off):
    assert (values.boolean("variance", on), values.boolean("variance", off)) == (True, False)
