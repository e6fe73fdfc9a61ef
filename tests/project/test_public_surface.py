"""A program that was written against an earlier release keeps working."""

import json

import pytest
from public_surface import PROMISED, breaks, parameters, surface


@pytest.fixture(scope="module")
def promised():
    return json.loads(PROMISED.read_bytes())


def test_every_released_name_parameter_flag_and_target_still_works(promised):
    assert breaks(promised, surface()) == []


def test_nothing_becomes_public_unnoticed(promised):
    unlisted = [name for name, found in surface().items() if name not in promised or found.keys() - promised[name]]
    assert unlisted == [], "if these are meant to be public, run tests/helpers/public_surface.py"


@pytest.mark.parametrize(
    ("changed", "problem"),
    [
        (lambda model, top=5, *, name="x", more=1: None, None),
        (lambda model="model", top=5, *, name="x": None, None),
        (lambda model, top=5: None, "name is gone"),
        (lambda model, more=1, top=5, *, name="x": None, "top was position 1"),
        (lambda model, top=6, *, name="x": None, "top was position 1, 5"),
        (lambda model, top=5, *, name="x", more: None, "more is new and required"),
    ],
)
def test_a_break_is_told_from_an_addition(changed, problem):
    found = breaks({"f": parameters(lambda model, top=5, *, name="x": None)}, {"f": parameters(changed)})
    assert [problem in text for text in found] == ([True] if problem else [])
