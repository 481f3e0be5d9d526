"""No chart's text overlaps, is clipped or vanishes: on a phone with long names, and in a saved file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from cml_app.navigation import PAGES
from tests.browser.driver import Tab

pytestmark = pytest.mark.browser

# By whether the theme is dark.
SAVED_FROM = {
    False: ["/dependencies?data=health", "/joint_tables?data=hobbies", "/sandbox"],
    True: ["/dependencies?data=health", "/mean_field?data=digits&train=200", "/label_influence?data=yeast"],
}
FIND_FAULTS = Path(__file__).with_name("legibility.js").read_text(encoding="utf-8")
NAMES = [
    "Diseases of the circulatory system (I00-I99)",
    "Diseases of the respiratory system (J00-J99)",
    "Endocrine and metabolic diseases (E00-E90)",
    "Mental and behavioural disorders (F00-F99)",
    "Diseases of the nervous system (G00-G99)",
    "Neoplasms (C00-D48)",
    "Injury, poisoning and other causes (S00-T98)",
]


def write_patients(path, rows=300):
    """Simulated: age drives the first labels, and two pairs are coupled."""
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(rows, 3)).round(2), columns=["age", "weight", "pressure"])
    logits = features.to_numpy()[:, [0, 0, 1, 2, 2, 1, 0]] + rng.logistic(size=(rows, len(NAMES))) - 0.5
    logits[:, 4] += 3 * (logits[:, 3] > 0) - 1.5
    logits[:, 6] -= 3 * (logits[:, 5] > 0) - 1
    table = features.join(pd.DataFrame(logits > 0, columns=NAMES).astype(int))
    header = ["@relation patients", *(f"@attribute '{name}' numeric" for name in table)]
    path.write_text("\n".join([*header, "@data", table.to_csv(header=False, index=False)]), encoding="utf-8")
    labels = "".join(f'<label name="{name}"/>' for name in NAMES)
    path.with_suffix(".xml").write_text(f"<labels>{labels}</labels>", encoding="utf-8")
    return path, path.with_suffix(".xml")


def each_tab(tab):
    """Opens the page's tabs in turn, and yields their titles. With none, it yields once."""
    tabs = tab.page.get_by_role("tab")
    for number, title in enumerate(tabs.all_inner_texts() or [""]):
        if number:
            with tab.rerun():
                tabs.nth(number).dispatch_event("click")
        yield title


@pytest.fixture(scope="module")
def phone(browser, server, tmp_path_factory):
    """A figure is at its narrowest here, and its layout is the same in both themes."""
    tab = Tab(browser, server.url, dark=True)
    tab.open("/data").upload(*write_patients(tmp_path_factory.mktemp("long") / "patients.arff"))
    tab.page.get_by_test_id("stSidebar").get_by_text("300 rows").wait_for()
    tab.settle().page.set_viewport_size({"width": 390, "height": 800})
    yield tab
    tab.close()


@pytest.mark.parametrize("name", [name for name in PAGES if name not in ("playground", "sandbox")])
def test_long_names_are_legible_on_a_phone(phone, name):
    if name == "compare":  # its tabs come once the fits are done
        phone.open('/compare?data=upload-1&methods=["prior","br","iblr_plus"]')
        phone.page.get_by_role("tab").first.wait_for()
        phone.settle()
    else:
        phone.open("/" + name.removeprefix("start"))
    assert not [(title, fault) for title in each_tab(phone) for fault in phone.page.evaluate(FIND_FAULTS)]


@pytest.mark.parametrize("dark", [False, True], ids=["light", "dark"])
def test_saved_figures_have_the_screens_text_unclipped_and_dark_on_white(new_tab, tmp_path, dark):
    tab = new_tab(dark=dark)
    paper = tab.page.context.new_page()
    for address in SAVED_FROM[dark]:
        figures = tab.open(address).page.locator("[class*=st-key-figure-]").filter(visible=True).all()
        assert figures and not tab.page.evaluate(FIND_FAULTS), address
        for figure in figures:
            paper.goto(
                tab.download(figure.get_by_role("button", name="SVG"), tmp_path / "saved.svg").as_uri()
            )
            assert not paper.evaluate(FIND_FAULTS), address
            on_screen = figure.locator("text:not(.updatemenu-item-text, .slider-label)").all_text_contents()
            assert sorted(paper.locator("text").all_text_contents()) == sorted(on_screen), address
    picture = np.array(Image.open(tab.download(figure.get_by_role("button", name="PNG"))).convert("RGBA"))
    assert (picture[0, 0] == 255).all() and picture[..., :3].max(axis=2).min() < 80


def test_the_check_finds_each_kind_of_fault(tab, tmp_path):
    note = {"xref": "paper", "yref": "paper", "x": 0.5, "y": 0.5, "showarrow": False}
    notes = [
        note | {"text": "one"},
        note | {"text": "two"},
        note | {"text": "white", "y": 0.2, "font": {"color": "white"}},
        note | {"text": "sticking out", "x": 1, "xshift": 20},
    ]
    tab.open("/").page.evaluate(
        "annotations => Plotly.relayout(document.querySelector('.js-plotly-plot'), {annotations})", notes
    )
    faults = {'"one" overlaps "two"', '"white" has the page\'s colour', '"sticking out" is clipped'}
    assert set(tab.page.evaluate(FIND_FAULTS)) >= faults
    tab.page.goto(tab.download("SVG", tmp_path / "saved.svg").as_uri())
    assert set(tab.page.evaluate(FIND_FAULTS)) >= faults
