"""No chart's text overlaps, is clipped or vanishes: with long names, at three widths, in both themes."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cml_app.navigation import PAGES
from tests.browser.driver import Tab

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
# Each is a change from the one before, made while the page stays open.
WINDOWS = [(390, "dark"), (1024, "dark"), (1366, "light")]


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


def show_in(tab, width, theme):
    tab.page.set_viewport_size({"width": width, "height": 900})
    tab.page.emulate_media(color_scheme=theme)
    tab.page.wait_for_function(
        """isDark => {
            const background = getComputedStyle(document.querySelector('.stApp')).backgroundColor;
            return isDark === Number(background.match(/\\d+/)[0]) < 128;
        }""",
        arg=theme == "dark",
    )
    # At rest: nothing is drawing or sliding for several frames in a row.
    tab.page.evaluate(
        """async () => {
            const isMoving = () => document.querySelector('.chart[aria-busy=true]')
                || document.getAnimations().some(animation => animation instanceof CSSTransition);
            for (let still = 0; still < 5; still = isMoving() ? 0 : still + 1) {
                await new Promise(requestAnimationFrame);
            }
        }"""
    )


def each_of(tab, buttons):
    """Presses the buttons in turn, and yields their titles. With none, it yields once."""
    for number, title in enumerate(buttons.all_inner_texts() or [""]):
        button = buttons.nth(number)
        if title and "true" not in map(button.get_attribute, ("aria-selected", "aria-checked")):
            with tab.rerun():
                button.click()
        yield title


def each_view(tab):
    for title in each_of(tab, tab.page.get_by_role("tab")):
        for part in each_of(tab, tab.control("view").get_by_role("radio")):
            yield f"{title} {part}"


@pytest.fixture(scope="module")
def visitor(browser, server, tmp_path_factory):
    tab = Tab(browser, server.url)
    tab.open("/data").upload(*write_patients(tmp_path_factory.mktemp("long") / "patients.arff"))
    tab.page.get_by_test_id("stSidebar").get_by_text("300 rows").wait_for()
    yield tab.settle()
    tab.close()


@pytest.mark.parametrize("name", [name for name, info in PAGES.items() if info.listed and name != "sandbox"])
def test_chart_text_is_legible(visitor, name):
    visitor.go(PAGES[name].title)
    faults = []
    for view in each_view(visitor):
        for window in WINDOWS if visitor.page.locator(".chart").count() else ():
            show_in(visitor, *window)
            faults += [(view, *window, fault) for fault in visitor.page.evaluate(FIND_FAULTS)]
    assert not faults


@pytest.mark.parametrize(
    "address",
    [
        "/sandbox",
        "/decoders",
        "/dependencies?data=health",
        "/joint_tables?data=yeast",
        "/joint_tables?data=hobbies&jt.measure=excess",
        "/mean_field",
        "/label_influence?data=digits&li.tab=neighbours",
    ],
)
def test_chart_text_is_legible_on_the_samples(tab, address):
    tab.open(address)
    for window in WINDOWS:
        show_in(tab, *window)
        assert tab.page.locator(".chart text").count() and not tab.page.evaluate(FIND_FAULTS)


def test_the_check_finds_each_kind_of_fault(tab):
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
    faults = set(tab.page.evaluate(FIND_FAULTS))
    assert faults >= {'"one" overlaps "two"', '"white" has the page\'s colour', '"sticking out" is clipped'}
