import pandas as pd
import pytest

from cml_app import navigation
from cml_app.session import datasets, holdout
from cml_app.ui import long_fits
from cml_core.data import Dataset
from cml_core.wording import duration
from tests.app.figures import figures_in

NEEDS_NO_FEATURES = {"dependencies", "start", "sandbox", "papers", "decoders", "data"}


@pytest.fixture
def slow_page(visit, monkeypatch):
    """The Methods page with a method that is thought to take a second for each of its 200 rows."""

    def estimate(model, rows, features, labels):
        return rows if type(model).__name__ == "BinaryRelevance" else 0

    monkeypatch.setattr(long_fits, "estimate_seconds", estimate)
    return visit().upload(datasets.sample("hobbies").take(slice(300))).go("methods")


def test_a_long_fit_is_estimated_and_waits_for_the_visitors_word(slow_page):
    assert duration(200) in slow_page.app.get_by_key("long-fit").markdown[0].value
    assert not figures_in(slow_page.app)
    assert figures_in(slow_page.click("fit-anyway").app)


def test_a_long_fit_offers_fewer_rows(slow_page):
    assert duration(50) in slow_page.app.button(key="fit-fewer").label
    slow_page.click("fit-fewer")
    assert slow_page.settings["train"] == "50" and figures_in(slow_page.app)


@pytest.mark.parametrize("name", sorted(navigation.PAGES.keys() - NEEDS_NO_FEATURES))
def test_a_page_says_when_no_feature_is_in_use(visit, name):
    data = Dataset("notes", pd.DataFrame(index=range(90)), datasets.sample("hobbies").labels[:90])
    page = visit().upload(data).set({"methods": '["br"]', "pg.source": "row"}).go(name)
    assert "**notes**" in page.app.warning[0].value
    assert not figures_in(page.app) and page.app.selectbox(key="data")


def test_held_out_rows_go_by_their_numbers_in_the_file():
    later = datasets.sample("hobbies").take(slice(500, None))
    assert min(holdout.usual_split(later).numbers) > 500
