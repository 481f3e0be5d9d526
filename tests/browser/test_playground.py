"""The playground's JavaScript, held to Python's numbers, and used by mouse, touch and keyboard."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from playwright.sync_api import expect

from cml_core import load_sample, make_model
from cml_core.inference import MeanField, Tables
from cml_core.inference.exact import composite_distribution
from cml_core.inspection._playground import Playground, playground
from cml_core.inspection._playground.examples import PRESETS, restricted
from cml_core.inspection._playground.plane import simulated_plane

pytestmark = pytest.mark.browser

HARD_NAMES = [
    "Diseases of the circulatory system (I00-I99)",
    "<img src=x onerror=alert(1)></script><!-- $x$",
    "Endocrine_nutritional_and_metabolic_E00_to_E90",
    "音楽の気分 {{script}}",
]


@pytest.fixture
def open_file(browser, tmp_path):
    """Opens a handout from the disk. A fault in its script, or any request, fails the test."""
    contexts, faults = [], []

    def open_handout(content, width=1366, **options):
        content.save(tmp_path / "handout.html")
        contexts.append(
            browser.new_context(viewport={"width": width, "height": 900}, offline=True, **options)
        )
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))
        page.goto((tmp_path / "handout.html").as_uri())
        return page

    yield open_handout
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture(scope="module")
def in_javascript(browser):
    """Maps a function over cases. It sees everything that the playground's modules export, as `js`."""
    page = browser.new_page()
    page.evaluate(
        """async script => {
            window.js = await import(URL.createObjectURL(new Blob([script], {type: "text/javascript"})));
        }""",
        Playground.script(),
    )
    yield lambda function, cases: page.evaluate(f"cases => cases.map({function})", cases)
    page.close()


def random_example(rng):
    count = rng.integers(2, 5)
    pairs = np.array([pair for pair in combinations(range(count), 2) if rng.random() < 0.9], int).reshape(
        -1, 2
    )
    cells = rng.dirichlet([0.5] * 4, len(pairs)) * rng.choice(
        [1, 1e-9, 0], (len(pairs), 4), p=[0.9, 0.07, 0.03]
    )
    cells /= cells.sum(axis=1, keepdims=True)
    own = np.where(rng.random(count) < 0.05, rng.integers(2, size=count), rng.random(count))
    tables = Tables(own[None], pairs, cells.reshape(1, -1, 2, 2))
    return replace(
        PRESETS[0], tables=tables, weight=rng.choice([0, 0.1, 1, 3, 100]), start=rng.random(count).tolist()
    )


def test_javascript_infers_what_python_does(in_javascript):
    rng = np.random.default_rng(0)
    examples = [random_example(rng) for _ in range(100)]
    results = in_javascript(
        """model => [js.exact(model), ...[js.robust(model), js.kl(model)].map(field =>
            js.descend(field, model.start).map(q => [...q, field.objective(q)]))]""",
        [example.as_json()["tables"] for example in examples],
    )
    for example, (exact, *paths) in zip(examples, results, strict=True):
        assert exact == pytest.approx(
            composite_distribution(example.tables, example.weight).marginals[0], abs=1e-8
        )
        for divergence, path in zip(("composite", "kl"), paths, strict=True):
            trace = MeanField(example.tables, example.weight, divergence).run(example.start, trace=True).trace
            np.testing.assert_allclose(
                path, np.column_stack([trace.marginals[:, 0], trace.objective]), atol=1e-7
            )


def test_javascript_fits_the_iblr_that_python_does(in_javascript):
    rng, cases = np.random.default_rng(0), []
    for case in range(24):
        places = rng.random((rng.integers(20, 60), 2))
        places = (8 * places).round() / 8 if case % 3 == 0 else places  # ties and duplicates
        labels = (places - 0.5) @ rng.normal(0, 6, (2, rng.integers(2, 5))) > rng.logistic(
            size=(len(places), 1)
        )
        labels[:2] = [[0], [1]]
        plane = replace(simulated_plane(), points=places * [50, 0.1] + [20, -3], labels=labels.astype(int))
        settings = {"k": int(rng.integers(1, 11)), "weighting": ("uniform", "distance")[case % 2]}
        queries = [*(rng.random((3, 2)) * [50, 0.1] + [20, -3]).tolist(), plane.points[0].tolist()]
        cases.append(plane.as_json() | settings | {"queries": queries})
    results = in_javascript("one => one.queries.map(js.fitIblr(one, one.k, one.weighting).explain)", cases)
    for case, found in zip(cases, results, strict=True):
        model = make_model("iblr", n_neighbors=case["k"], weights=case["weighting"], C=case["C"])
        model, queries = (
            model.fit(np.array(case["points"]), np.array(case["labels"])),
            np.array(case["queries"]),
        )
        assert [[near["row"] for near in one["neighbours"]] for one in found] == model.neighbours(
            queries
        ).indices.tolist()
        for name, wanted in {
            "evidence": model.evidence(queries),
            "terms": model.decision_terms(queries)[..., :-1],
            "probabilities": model.predict_proba(queries),
        }.items():
            np.testing.assert_allclose([one[name] for one in found], wanted, rtol=1e-3, atol=1e-4)


def results(page):
    """A row for each label: robust, KL and exact."""
    return np.array(page.locator(".labels .result").all_inner_texts(), float).reshape(-1, 3)


def inferred(tables, weight=1.0):
    ends = [MeanField(tables, weight, divergence).run().marginals[0] for divergence in ("composite", "kl")]
    return pytest.approx(
        np.column_stack([*ends, composite_distribution(tables, weight).marginals[0]]), abs=0.0051
    )


def handle(page, name):
    return page.get_by_role("slider", name=name, exact=True)


def value(page, name):
    return float(handle(page, name).get_attribute("aria-valuenow"))


def press(page, title):
    page.get_by_role("button", name=title, exact=True).click()


def place(locator, across):
    box = locator.bounding_box()
    return box["x"] + across * box["width"], box["y"] + box["height"] / 2


BOTH = "P(beach: yes, sea: yes)"


def test_a_cell_dragged_past_its_end_nears_zero_and_the_table_still_sums_to_one(open_file):
    page, tables = open_file(playground()), restricted(PRESETS[0].tables, [0, 1])
    assert results(page) == inferred(tables)
    page.mouse.move(*place(handle(page, BOTH), 0.68))
    page.mouse.down()
    page.mouse.move(*place(handle(page, BOTH), -0.2), steps=3)
    cells = np.append(tables.joint.ravel()[:3] / tables.joint.ravel()[:3].sum(), 1e-9)
    assert value(page, BOTH) == 1e-9  # before the button is let go
    assert results(page) == inferred(replace(tables, joint=cells.reshape(1, 1, 2, 2)))
    page.mouse.up()
    press(page, "Reset")
    assert results(page) == inferred(tables)


def drag_by_mouse(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end)
    page.mouse.up()


def drag_by_touch(page, start, end):
    session = page.context.new_cdp_session(page)
    for kind, (x, y) in zip(
        ["touchStart", "touchMove", "touchMove"], np.linspace(start, end, 3), strict=True
    ):
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


@pytest.mark.parametrize(("part", "count"), [("Mean field", 12), ("IBLR", 3)])
def test_every_handle_is_a_slider_for_keyboard_mouse_and_finger(open_file, part, count):
    page = open_file(playground(), has_touch=True)
    press(page, part)
    sliders = page.get_by_role("slider").all()
    assert len(sliders) == count
    for slider in sliders:
        is_upright = slider.get_attribute("aria-orientation") == "vertical"
        slider.press("Home")
        values = [slider.get_attribute("aria-valuemin"), slider.get_attribute("aria-valuenow")]
        page.keyboard.press("ArrowUp" if is_upright else "ArrowRight")
        values.append(slider.get_attribute("aria-valuenow"))
        for drag, across in ((drag_by_mouse, 0.4), (drag_by_touch, 0.7)):
            x, y = place(slider, across)
            drag(page, (x, y), (x, y - 50) if is_upright else (x + 50, y))
            values.append(slider.get_attribute("aria-valuenow"))
        assert values[0] == values[1] and (np.diff(np.array(values[1:], float)) > 0).all(), slider


def test_on_a_phone_a_finger_scrolls_past_a_handle_without_moving_it(open_file):
    page = open_file(playground(), width=390, has_touch=True)
    x, y = place(handle(page, BOTH), 0.2)
    drag_by_touch(page, (x, y), (x, y - 120))
    page.wait_for_function("scrollY > 0")
    assert value(page, BOTH) == 0.68


def test_step_and_play_follow_pythons_updates_and_the_start_chooses_a_minimum(open_file):
    page, example = open_file(playground()), next(one for one in PRESETS if one.key == "minima")
    page.clock.install()
    press(page, example.title)
    expect(page.locator(".verdict")).to_contain_text("KL has 2 minima")
    trace = MeanField(restricted(example.tables, [0, 1]), 1.0, "kl").run(example.start, trace=True).trace
    for update in range(3):
        press(page, "Step")
        assert results(page)[:, 1] == pytest.approx(trace.marginals[update, 0], abs=0.0051)
    press(page, "Play")
    page.clock.run_for(20_000)
    before = results(page)
    assert before[:, 1] == pytest.approx(trace.marginals[-1, 0], abs=0.0051)
    handle(page, "KL: start of sea").press("Home")
    assert results(page)[:, 0] == pytest.approx(before[:, 0]) and (results(page)[:, 1] < 0.1).all()


def test_the_posters_table_and_the_sums_follow_the_query(open_file):
    page, plane = open_file(playground()), simulated_plane()
    press(page, "IBLR")
    page.locator(".scatter").click(position={"x": 60, "y": 70})
    handle(page, "Neighbours k").press("ArrowRight")
    query = np.array([[value(page, f"Query: {axis}") for axis in plane.axes]])
    model = make_model("iblr", n_neighbors=6, C=10.0).fit(plane.points, plane.labels)
    *lines, last = [line.split("\t") for line in page.locator(".poster tbody tr").all_inner_texts()]
    for line, row in zip(lines, model.neighbours(query).indices[0], strict=True):
        shares = [f"{6 * share:.0f}/6" for share in model.training_evidence_[row]]
        assert line[2:] == [*(f"{x:g}" for x in plane.points[row]), *shares, *map(str, plane.labels[row])]
    assert last[4:] == [*(f"{6 * share:.0f}/6" for share in model.evidence(query)[0]), "?", "?", "?"]
    assert page.locator(".sum .result").all_inner_texts() == [
        f"Probability {p:.2f}" for p in model.predict_proba(query)[0]
    ]


def test_it_runs_in_a_notebooks_cell(browser):
    page = browser.new_page()
    page.set_content(playground()._repr_html_())
    cell = page.frame_locator("iframe")
    handle(cell, BOTH).press("Home")
    assert value(cell, BOTH) == 1e-9
    page.close()


MISPLACED_TEXT = """() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    const boxes = [], range = new Range();
    while (walker.nextNode()) {
        const node = walker.currentNode, scrolls = node.parentElement.closest(".poster");
        range.selectNode(node);
        for (const box of node.data.trim() ? range.getClientRects() : []) boxes.push([node, box, scrolls]);
    }
    const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;
    return boxes.filter(([node, box, scrolls]) => (!scrolls && (box.left < 0 || box.right > innerWidth))
        || boxes.some(([other, its]) => other !== node && meet(box, its))).map(([node]) => node.data);
}"""


def test_hard_names_stay_text_and_nothing_overprints_at_any_width(open_file):
    data = load_sample("hobbies").take(slice(150))
    features = data.features.rename(columns={"age": HARD_NAMES[0].upper()})
    data = replace(
        data,
        name="<b>mine",
        description=HARD_NAMES[1],
        features=features,
        labels=data.labels.iloc[:, :4].set_axis(HARD_NAMES, axis=1),
    )
    page = open_file(playground(data, rows=[3]))
    assert page.locator(".toggles button").all_inner_texts() == HARD_NAMES
    for title in ("Mean field", *HARD_NAMES[2:], "IBLR", "±1/distance"):
        page.locator("button").filter(has_text=title).click()
        for width in (390, 700, 1024, 1366):
            page.set_viewport_size({"width": width, "height": 3000})
            assert page.evaluate(MISPLACED_TEXT) == [], (title, width)
        assert page.locator("img, h1 b, footer b").count() == 0


def test_a_row_goes_from_the_mean_field_page_to_the_playground_a_link_and_a_handout(
    new_tab, browser, tmp_path
):
    tab = new_tab().open("/mean_field?data=hobbies&train=100").press("Open in the Playground")
    page, cell = tab.page, tab.page.locator(".cells .handle").first
    cell.wait_for()
    untouched = results(page)
    with tab.rerun():
        cell.press("Home")
    expect(cell).to_be_focused()
    other = new_tab().open("/playground?" + page.url.partition("?")[2]).page
    expect(other.locator(".cells .handle").first).to_have_attribute("aria-valuenow", "1e-9")
    assert np.array_equal(results(other), results(page)) and not np.array_equal(results(page), untouched)

    tab.unfold(page.get_by_role("button", name="Handout"))
    offline = browser.new_page()
    offline.goto(tab.download("Download the handout", tmp_path / "handout.html").as_uri())
    assert np.array_equal(results(offline), results(page))
    press(offline, "Reset")
    assert np.array_equal(results(offline), untouched)
    assert "rows of hobbies" in offline.locator("#contents").inner_text()
    offline.close()
