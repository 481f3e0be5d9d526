"""Programs written against a release, and files saved by it, still work.

tests/released holds the release's names and flags, its manual's examples, and comparisons that it
saved (the tickets are simulated). Add to these records; never change them.
"""

import importlib
import inspect
import json
import re
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cml_app.cli import main
from cml_app.navigation import PAGES
from cml_core import Protocol, compare, load_comparison, load_dataset, load_sample

RECORD = Path(__file__).with_name("released")
INTERFACE = json.loads((RECORD / "interface.json").read_text(encoding="utf-8"))
LINKED_PAGES = (
    "start sandbox methods decoders data dependencies compare predict joint_tables mean_field label_influence"
)


def test_every_name_takes_the_arguments_that_it_took():
    for path, (positional, keywords) in INTERFACE["names"].items():
        module, name = path.split(":")
        value = reduce(getattr, name.split("."), importlib.import_module(module))
        if positional or keywords:
            now = inspect.signature(value).parameters
            by_position = [p.name for p in now.values() if p.kind == p.POSITIONAL_OR_KEYWORD]
            assert by_position[: len(positional)] == positional, path
            assert set(keywords) <= set(now), path


@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_every_flag_is_still_offered(command, capsys):
    assert main([command, "--help"]) == 0
    assert set(INTERFACE["flags"][command]) <= set(re.findall(r"--[a-z][a-z-]+", capsys.readouterr().out))


def test_every_page_keeps_its_address():
    assert set(LINKED_PAGES.split()) <= set(PAGES)


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec((RECORD / "manual.txt").read_text(encoding="utf-8"), {"__name__": "__main__"})


@pytest.mark.parametrize("name", ["hobbies", "tickets"])
def test_saved_comparisons_open_and_are_reused(name):
    if name == "tickets":
        data = load_dataset(RECORD / "tickets.csv", tags="tags").with_text_columns(["text"])
    else:
        data = load_sample(name)
    saved, then = load_comparison(RECORD / f"{name}.json"), pd.read_csv(RECORD / f"{name}.scores.csv")
    metrics = ["hamming_loss", "log_loss"]
    assert np.allclose(saved.scores()[metrics], then[metrics])
    again = compare(data, ["prior", "br", "iblr:n_neighbors=5"], Protocol(folds=3), reuse=saved)
    assert np.allclose(again.scores().fit_seconds, saved.scores().fit_seconds)
