import re
from urllib.parse import parse_qsl, urlsplit

import pytest

from cml_app.lessons.course import LESSONS
from cml_app.navigation import SITE
from cml_app.session import datasets
from tests.app.conftest import as_shown

# For each step: the claim that its explanation was written for, and what the page must say before and after.
CLAIMS = {
    "cooccurrence": [
        ("Gardening and bridge", "3 direct links", "2 direct links"),
        ("A hidden cause", "no hidden cause", "1 hidden cause"),
        ("New links", "1 hidden cause", "not planted and no hidden cause"),
        ("Neither", "2 of the 2", "0 of the 2"),
        ("Heart attack and stroke", "1 hidden cause", "1 hidden cause"),
    ],
    "likelihoods": [
        ("Just as many", "BR fits 4 subproblems and LP fits 1", "CC fits 4"),
        ("In four", "CC fits 4", "CMM fits 10"),
        ("Only hiking and camping", "CMM fits 10", "LEAD fits 4"),
        ("Pairwise conditional likelihood", "For all 14", "182 subproblems"),
    ],
    "robust": [
        ("The right digit", "spell no digit", "from no digit to the digit 1.*no label wrong"),
        ("KL", "Robust .*KL ", "untouched tables KL is better"),
        ("Robust", "untouched tables KL is better", "damaged ones robust is better"),
        ("It stays about the same", "damaged ones robust is better", "damaged ones robust is better"),
    ],
    "losses": [
        ("Each decoder wins on one loss", "level.*level", "by itself wins.*likeliest set wins"),
        ("Each decoder wins on one loss", "Hamming loss, the two are level", "by itself wins.*set wins"),
        ("It narrows", "by itself wins.*likeliest set wins", "On subset loss"),
    ],
    "neighbours": [
        ("Mostly the same segment", "10 neighbours", "top more likely"),
        ("Gardening and bridge", "chess is present", "gardening among.*bridge more likely"),
        ("It fades", "bridge more likely", "unclear whether"),
        ("About the same", "95% interval", "Hamming loss on 805"),
    ],
    "completing": [
        ("Less than 2%", "log loss of 0.5", "log loss of 0.5"),
        ("It rises a lot", "Tick what you know", "camping rises"),
        ("It stays about the same", "Tick what you know", "no other moves"),
        ("More than 8%", "Tick what you know", r"clearly helps \d of the 8"),
    ],
}


def settings_shown(page):
    return dict(parse_qsl(urlsplit(page.address).query))


def panel(page):
    return page.app.get_by_key("lesson")


def answer(page):
    return [as_shown(part.value) for part in panel(page).markdown if part.value.startswith("**")]


def controls_shown(page):
    kinds = ("selectbox", "multiselect", "slider", "select_slider", "button_group", "toggle", "number_input")
    return {control.key for kind in kinds for control in page.app.get_by_key("page").get(kind)}


@pytest.mark.parametrize("key", LESSONS)
def test_each_claim_holds_on_its_own_data_and_the_page_shows_it(visit, key):
    page = visit().click(f"start-{key}")
    for step, (claim, before, after) in zip(LESSONS[key].steps, CLAIMS[key], strict=True):
        assert page.address.startswith(f"/{step.page}?")
        assert re.search(before, page.sentence()) and not answer(page)
        assert controls_shown(page) <= set(step.controls or step.tried)
        at_first = settings_shown(page)
        panel(page).radio[0].set_value(claim)
        page.click("lesson-reveal")
        assert answer(page)[0].startswith(f"{claim}. As you predicted.")
        assert re.search(after, page.sentence()) and not page.errors
        # The address lists the settings that the page has read, so a renamed control shows up here.
        wanted = {name: str(value) for name, value in {**step.settings, **step.tried}.items()}
        assert wanted.items() <= (at_first | settings_shown(page)).items()
        page.click("lesson-next")


def test_a_wrong_guess_is_named_and_reset_hides_the_answer(visit):
    page = visit().click("start-losses")
    panel(page).radio[0].set_value("They are level")
    assert "You said: They are level" in answer(page.click("lesson-reveal"))[0]
    page.click("lesson-reset")
    assert not answer(page) and panel(page).radio[0].value is None
    assert page.app.slider(key="dec.cats").value == 70


def test_a_lesson_neither_uses_nor_changes_the_visitors_own_work(visit):
    own = {"a": "chess", "b": "bridge", "cmm.weight": "0.3", "sim.noise": "0.2"}
    page = visit().upload(datasets.sample("hobbies").take(slice(70))).set(own)
    before = dict(page.settings)
    page.click("start-cooccurrence").click("lesson-next").click("lesson-reveal")
    assert "sim.noise" not in page.settings and page.settings["data"] == "sandbox"
    assert page.click("lesson-leave").settings == before
    assert "70 rows" in page.text


def test_the_guides_links_open_what_they_name(visit):
    guide = "".join(
        (SITE / "docs" / name).read_text("utf-8") for name in ("teaching.md", "tutorials/class.md")
    )
    links = [(page, dict(parse_qsl(query))) for page, query in re.findall(r"`/(\w*)\?([^`]*)`", guide)]
    assert {settings["lesson"] for page, settings in links if not page} == set(LESSONS)
    for page, settings in (link for link in links if link[0]):
        assert settings.items() <= settings_shown(visit(page, settings)).items()


@pytest.mark.parametrize(("given", "opened"), [("2", "2"), ("99", "3"), ("x", "1")])
def test_a_link_opens_the_nearest_step(visit, given, opened):
    page = visit(lesson="losses", step=given)
    assert f"step {opened} of 3" in panel(page).get("html")[0].proto.body


def test_a_step_shows_the_control_of_its_task_until_all_are_asked_for(visit):
    page = visit(lesson="losses")
    assert controls_shown(page) == {"dec.cats"}
    panel(page).toggle[0].set_value(True)
    assert controls_shown(page.run()) == {"dec.cats", "dec.example"}
    assert controls_shown(page.click("lesson-next")) == {"dec.pixels"}
    assert controls_shown(page.click("lesson-leave").go("decoders")) == {"dec.cats", "dec.example"}


def test_an_answer_stands_only_beside_the_view_that_it_speaks_of(visit):
    page = visit(lesson="losses")
    panel(page).radio[0].set_value("They are level")
    revealed = answer(page.click("lesson-reveal"))
    assert revealed and answer(page.run()) == revealed
    page.app.slider(key="dec.cats").set_value(80)
    assert not answer(page.run()) and "The view has changed" in page.text
    assert answer(page.click("lesson-reveal")) == revealed and page.app.slider(key="dec.cats").value == 40
    assert not answer(page.go("playground"))
    assert answer(page.click("lesson-reveal")) == revealed and page.address.startswith("/decoders?")


def test_the_tutorials_figures_are_what_its_python_gives(tmp_path, monkeypatch):
    text = (SITE / "docs" / "tutorials" / "class.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    ran = {}
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], ran)
    rows = ran["repair"].survey().table
    changes = rows.repaired + rows.spoilt
    losses = ran["repair"].damage(1e-9).frame().subset_loss[[1, 0, 3, 2]]
    shares = [(changes > 0).mean(), rows.repaired.sum() / changes.sum(), *losses]
    assert re.findall(r"\d+%", text) == [f"{share:.0%}" for share in shares]
    coefficients = ran["inspection"].influence(ran["iblr"]).values
    assert re.search(r"at (\S+) against (\S+)\.", text).groups() == tuple(
        f"{coefficients[cell]:.2f}" for cell in ((4, 5), (0, 1))
    )
