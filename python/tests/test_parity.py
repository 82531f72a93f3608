"""Python has every question, option and key of the library. `npm run api` keeps the record in api/ true."""

import inspect
import json
import re
from pathlib import Path

import pytest

import weightspace as ws
from weightspace import _options
from weightspace._records import snake

ROOT = Path(__file__).parents[2]
RECORD = "".join((ROOT / "api" / name).read_text() for name in ("node.api.md", "weightspace.api.md"))
INTERFACES = {name: (head, body) for name, head, body in re.findall(r"interface (\w+)(.*) \{\n((?:  .*\n)*)\}", RECORD)}


def members(interface):
    """With those that it inherits, through any Pick or Omit."""
    head, body = INTERFACES[interface]
    names = set(re.findall(r"^    (?:readonly )?(\w+)\??:", body, re.MULTILINE))
    # Without the interface's own type parameters, and without those of its parents.
    parents = re.sub(r"^<.*?>(?= extends|$)", "", head)
    for how, parent, keys in re.findall(r'(?:(Pick|Omit)<)?(\w*Options)(?:<[^>]*>)?(?:, ("[^>]*)>)?', parents):
        listed = set(re.findall(r'"(\w+)"', keys))
        names |= members(parent) & listed if how == "Pick" else members(parent) - listed
    return names


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("Options", "Options"),
        ("ModelOptions", "ModelOptions"),
        ("InspectOptions", "InspectOptions"),
        ("KramersMoyalOptions", "KramersMoyalOptions"),
        ("LandscapeOptions", "LandscapeOptions"),
        ("SweepOptions", "SlurmOptions"),
        ("TuneOptions", "TuneOptions"),
    ],
)
def test_options(ours, theirs):
    """An interrupt takes the place of `signal`."""
    declared = set(getattr(_options, ours).__annotations__) - {"progress", "slurm"}
    assert declared == {snake(name) for name in members(theirs)} - {"signal"}


def test_questions():
    assert {snake(name) for name in members("Engine")} - set(dir(ws.Model)) == {"close"}


def test_keys():
    assert set(inspect.signature(ws.Model).parameters) - {"others"} == members("ModelDefinition")


def test_lms():
    assert set(inspect.signature(ws.lms).parameters) == {snake(name) for name in members("LmsOptions")}
    assert {name for name in dir(ws.Lms) if name[0] != "_"} == {snake(name) for name in members("Lms")}


def test_version():
    assert ws.__version__ == json.loads((ROOT / "package.json").read_text())["version"]
