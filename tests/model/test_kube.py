import pytest
from hypothesis import given
from hypothesis import strategies as st

from karplint.kube.duration import format_duration, parse_duration
from karplint.kube.quantity import parse_quantity


@pytest.mark.parametrize(
    ("written", "spelling"),
    [
        *[
            (1000, "1k"),
            ("1000", "1k"),
            (8, "8"),
            ("1024Gi", "1Ti"),
            ("0.5Ti", "512Gi"),
            ("1.5", "1500m"),
            ("0Gi", "0"),
        ],
        *[
            ("1000m", "1"),
            ("1e3", "1e3"),
            ("1000e3", "1e6"),
            ("0.1Ki", "102400m"),
            ("1.500", "1.500"),
            ("-2000", "-2k"),
        ],
        ("0.0000000001", "1n"),
    ],
)
def test_quantities_are_respelled_as_in_go(written, spelling):
    assert parse_quantity(written).spelling == spelling


@pytest.mark.parametrize("written", ["", "Gi", "1GB", "1 Gi", None, True, "1e1.5"])
def test_what_is_no_quantity(written):
    assert parse_quantity(written) is None


@pytest.mark.parametrize(
    ("written", "spelling"),
    [("8h", "8h0m0s"), ("90m", "1h30m0s"), ("0", "0s"), ("1.5s", "1.5s"), ("500ms", "500ms"), ("-61s", "-1m1s")],
)
def test_durations_are_respelled_as_in_go(written, spelling):
    assert format_duration(parse_duration(written)) == spelling


@pytest.mark.parametrize("written", ["", "1", "1d", "1h30", "h", "9999999h", 5])
def test_what_is_no_duration(written):
    assert parse_duration(written) is None


@given(st.integers(-(2**62), 2**62))
def test_a_formatted_duration_parses_back(nanoseconds):
    assert parse_duration(format_duration(nanoseconds)) == nanoseconds
