import numpy as np
import pytest

from cml_app.session import datasets
from cml_core import label_dependencies
from cml_core.data.simulation import simulate


def test_the_sentence_follows_the_dials(visit):
    page = visit("sandbox")
    assert "2 of the 2 planted links" in page.sentence()
    page.app.slider(key="sim.hidden").set_value(2.5)
    assert "1 hidden cause" in page.run().sentence()


@pytest.mark.parametrize("end", [0, 1])
def test_every_dial_at_its_end_gives_a_page(visit, end):
    settings = {f"sim.{name}": limits[end] for name, limits in datasets.SANDBOX_RANGES.items()}
    page = visit("sandbox", settings)
    assert page.sentence() and not page.errors


def test_the_dials_travel_to_other_pages_and_in_their_links(visit):
    page = visit("sandbox", data="digits")
    page.app.slider(key="sim.rows").set_value(300)
    page.run().go("dependencies")
    assert "data=sandbox" in page.address and "sim.rows=300" in page.address
    assert "300 rows" in page.text


def test_a_dial_does_not_take_the_pages_away_from_an_upload(visit):
    page = visit().upload(datasets.sample("hobbies").take(slice(70))).go("sandbox")
    page.app.slider(key="sim.rows").set_value(300)
    assert "70 rows" in page.run().text
    assert "300 rows" in page.click("sandbox-to-dependencies").text
    assert "hobbies (yours)" in page.app.selectbox(key="data").options


def test_the_snippet_gives_the_pages_estimates_and_truth(visit):
    page = visit("sandbox", {"sim.noise": 0.1, "sim.seed": 4})
    result = page.run_python()["result"]
    data, truth = simulate(result.truth.dials)
    shown, true = (
        page.app.dataframe[0].value.sort_index(),
        truth.correlations(data.features, conditional=True),
    )
    assert result.summary() == page.sentence()
    assert np.allclose(
        shown.residual, label_dependencies(data.features, data.labels, conditional=True).strength
    )
    assert np.allclose(shown.true_residual, true.to_numpy()[np.triu_indices(8, 1)], atol=1e-6)


def test_after_a_lesson_opening_the_sandbox_leaves_the_chosen_data(visit):
    page = visit(data="digits").click("start-cooccurrence").click("lesson-next").click("lesson-reveal")
    assert page.view.page == "sandbox"
    assert page.click("lesson-leave").go("sandbox").settings["data"] == "digits"


def test_beside_an_upload_the_address_keeps_the_dials_and_nothing_of_the_upload(visit):
    page = visit().upload(datasets.sample("hobbies").take(slice(70))).set(a="chess").go("sandbox")
    page.app.slider(key="sim.rows").set_value(300)
    assert page.run().address == "/sandbox?sim.rows=300"
