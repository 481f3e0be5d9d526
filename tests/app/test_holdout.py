import pandas as pd
import pytest

from cml_app import navigation
from cml_app.session import datasets, holdout
from cml_core.data import Dataset
from tests.app.figures import figures_in

FITS_NO_UPLOAD = {"start", "sandbox", "papers", "decoders", "data"}


@pytest.fixture
def slow_page(visit, monkeypatch):
    """The Methods page with a method that is thought to take a second for each of its 200 rows."""

    def estimate(model, rows, features, labels):
        return rows if type(model).__name__ == "BinaryRelevance" else 0

    monkeypatch.setattr(holdout, "estimate_seconds", estimate)
    return visit().upload(datasets.sample("hobbies").take(slice(300))).go("methods")


def test_a_long_fit_is_estimated_and_waits_for_the_visitors_word(slow_page):
    assert "fitting BR to 200 rows should take about 3 minutes" in slow_page.text
    assert not figures_in(slow_page.app)
    assert figures_in(slow_page.click("fit-anyway").app)


def test_a_long_fit_offers_fewer_rows(slow_page):
    assert slow_page.app.button(key="fit-fewer").label == "Use 50 rows (about 50 seconds)"
    slow_page.click("fit-fewer")
    assert "a random 50 of 200 rows" in slow_page.text and figures_in(slow_page.app)


@pytest.fixture
def notes():
    labels = datasets.sample("hobbies").labels[:90]
    text = [f"person {n} says they enjoy {' and '.join(row.index[row == 1])}" for n, row in labels.iterrows()]
    return Dataset("notes", pd.DataFrame({"note": text, "year": 2024}), labels)


@pytest.mark.parametrize("name", sorted(navigation.PAGES.keys() - FITS_NO_UPLOAD))
def test_a_page_says_when_no_feature_is_in_use_and_offers_the_text(visit, notes, name):
    page = visit().upload(notes).set({"methods": '["br"]', "pg.source": "row"}).go(name)
    assert "No feature of **notes** is in use" in page.app.warning[0].value
    assert not figures_in(page.app) and page.app.selectbox(key="data")
    page.click("use-text")
    assert not page.app.warning and not page.errors
    assert "with_text_columns(['note'])" in page.call(datasets.loading_code)


def test_held_out_rows_go_by_their_numbers_in_the_file():
    later = datasets.sample("hobbies").take(slice(500, None))
    assert min(holdout.usual_split(later).numbers) > 500
