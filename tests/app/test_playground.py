import json
from dataclasses import replace

import numpy as np
import pytest

from cml_app.session import datasets
from cml_app.ui.playground import _stamp
from cml_core.inference import MeanField
from cml_core.inspection._playground.examples import PRESETS


def sent(page):
    """What the component is given."""
    return json.loads(page.app.get("bidi_component")[0].proto.json)


def test_the_mean_field_pages_row_opens_with_its_tables(visit):
    page = visit("mean_field", {"cmm.weight": 0.3}, data="hobbies", train=100)
    result = page.run_python()["result"]
    (example,) = sent(page.click("open-playground"))["content"]["examples"]
    shown = [result.names.index(name) for name in example["names"]]
    assert example["title"] == f"Row {page.settings['row']}" and "Left out: 4 of the" in example["omitted"]
    assert example["tables"]["own"] == pytest.approx(result.tables.unary[0, shown], abs=1e-6)
    assert example["tables"]["weight"] == 0.3 and example["truth"] == result.labels[shown].tolist()


def test_a_new_row_opens_too_with_no_truth(visit):
    page = visit("mean_field", data="hobbies", train=100)
    page.call(datasets.set_new_rows, datasets.sample("hobbies").features[:3], "new_rows = data.features[:3]")
    result = page.set(row="new-2").run_python()["result"]
    (example,) = sent(page.click("open-playground"))["content"]["examples"]
    shown = [result.names.index(name) for name in example["names"]]
    assert (example["title"], example["truth"]) == ("New row", None)
    assert example["tables"]["own"] == pytest.approx(result.tables.unary[0, shown], abs=1e-6)


def test_the_snippets_give_the_numbers_of_a_row_of_two_labels(visit):
    page = visit("playground", {"pg.source": "row", "pg.labels": '["chess","bridge"]'}, train=100)
    ran, content = page.run_python(), sent(page)["content"]
    assert ran["own"] == pytest.approx(content["examples"][0]["tables"]["own"])
    assert ran["cells"].ravel() == pytest.approx(
        content["examples"][0]["tables"]["pairs"][0]["cells"], rel=1e-5
    )
    assert ran["kl"] == pytest.approx(MeanField(ran["tables"], 1, "kl").run().marginals)
    assert ran["playground"].examples[0].names == content["examples"][0]["names"]
    ran = page.set({"pg.part": "iblr"}).run_python()
    assert ran["points"] == pytest.approx(np.array(content["plane"]["points"]), rel=1e-5)
    assert "at least two labels" in page.set({"pg.labels": '["chess"]'}).errors[0]


def test_changes_lapse_when_the_row_gets_other_tables(visit):
    page = visit("playground", {"pg.source": "row", "pg.labels": '["chess","bridge"]'}, train=100)
    (row,) = sent(page)["content"]["examples"]
    stamp = _stamp(replace(PRESETS[0], key=row["key"], names=row["names"]))
    page.set({"pg.tables": f"{stamp}_1_1_1_0.1_0.2" + "_0.25" * 4})
    assert sent(page.run())["view"]["tables"]["own"] == [0.1, 0.2]
    assert sent(page.set(train=50))["view"]["tables"] is None


def test_a_link_that_has_been_spoilt_opens_the_untouched_example(visit):
    page, stamp = visit("playground"), _stamp(PRESETS[0])
    good = f"{stamp}_2_1_1_0_0_0.1_0.2_0.3_0.4" + "_0.25" * 24
    assert sent(page.set({"pg.tables": good}))["view"]["tables"]["own"] == [0.1, 0.2, 0.3, 0.4]
    spoilt = [good[:-5], good + "_0.5", "0" + good, stamp, "x", good.replace("_2_1_1", "_2_1_0")]
    for text in spoilt + [good.replace("0.25", value, 1) for value in ("nan", "0.9", "-1", "a")]:
        view = sent(page.set({"pg.tables": text, "pg.neighbours": f"{stamp}_99_0_40_170"}))["view"]
        assert view["tables"] is None and view["neighbours"] is None, text
