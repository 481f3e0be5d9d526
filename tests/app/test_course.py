import json
import re
from pathlib import Path

import numpy as np
import pytest

from cml_app.cli import main
from cml_app.lessons import course
from cml_app.lessons.course_folder import open_course
from cml_app.session import datasets
from cml_core import load_sample
from cml_core.errors import SettingError
from cml_core.inference import MeanField, Tables
from cml_core.inference.exact import composite_distribution
from tests.app.conftest import as_shown

EXAMPLE = Path(__file__).parents[2] / "sample_data" / "course"

LESSON = """version = 1
title = "Our *club* <b>"

[[step]]
link = "http://localhost:8501/dependencies?data=club&a=hiking&b=chess&dep.hide=%5B%22age%22%5D"
text = "The club's members."
question = "Linked?"
choices = ["Yes", "No, $1 or $2"]
task = "Let the model see age."
task_link = "/dependencies?data=club&a=hiking&b=chess"
answer = "No, $1 or $2"

[[step]]
link = "/playground?pg.example=zreo&pg.exmaple=1"
text = "By hand."
question = "What does KL do?"
answer = "It *vetoes*."
"""
DATA = """version = 1

[data.club]
file = "members.csv"
labels = "last:8"
roles = { age = "number" }
"""


@pytest.fixture(autouse=True)
def no_course(monkeypatch):
    monkeypatch.setattr(course, "LESSONS", dict(course.LESSONS))
    monkeypatch.setattr(datasets, "_added_samples", {})


@pytest.fixture
def folder(tmp_path):
    data = load_sample("hobbies").take(slice(90))
    data.features.join(data.labels).to_csv(tmp_path / "members.csv", index=False)
    (tmp_path / "pets.arff").write_text(
        "@relation 'x: -C 2'\n@attribute cat {0,1}\n@attribute dog {0,1}\n@attribute n real\n"
        "@data\n1,?,3\n0,1,2\n"
    )
    (tmp_path / "club.toml").write_text(LESSON)
    (tmp_path / "data.toml").write_text(DATA)
    return tmp_path


def shown_answer(page):
    return as_shown(page.click("lesson-reveal").app.get_by_key("lesson-answer").markdown[0].value)


def test_a_lesson_file_of_the_release_opens_at_every_step(visit, tmp_path):
    (tmp_path / "conditions.toml").write_bytes(Path(__file__).with_name("lesson-v1.toml").read_bytes())
    open_course(tmp_path)
    page = visit().click("start-conditions")
    for answer in ("The features explain it", "A direct link", "Other labels explain it"):
        assert shown_answer(page).startswith(answer) and not page.app.warning and not page.errors
        page.click("lesson-next")
    assert "takes both" in shown_answer(page)


def test_the_examples_pages_say_what_its_answers_do(visit):
    open_course(EXAMPLE)
    page = visit().click("start-conditions")
    assert re.match("Hidden cause.*arthritis.*cancer", page.sentence("pair"))
    for answer, shown in [
        ("The features explain it", "Explained by the features.*arthritis.*cancer.* age"),
        ("A direct link", r"Direct link.*heart attack have (3\.[5-9]|4\.[0-4]) times .* stroke"),
        ("A hidden cause", "Hidden cause.*asthma.*anxiety"),
    ]:
        assert not re.match(shown, page.sentence("pair"))
        assert shown_answer(page).startswith(answer) and re.match(shown, page.sentence("pair"))
        assert not page.app.warning
        page.click("lesson-next")

    assert "takes both" in shown_answer(page) and not page.app.warning
    sent = json.loads(page.app.get("bidi_component")[0].proto.json)
    assert sent["hidden"] == ["pg.part", "pg.example"]
    (row,) = sent["content"]["examples"]
    own, cells = (
        np.array([row["tables"]["own"]]),
        np.reshape(row["tables"]["pairs"][0]["cells"], (1, 1, 2, 2)),
    )
    tables = Tables(own, np.array([[0, 1]]), cells)
    robust, kl = (MeanField(tables, 1.0, kind).run().marginals for kind in ("composite", "kl"))
    assert row["truth"] == [1, 1] and own[0] == pytest.approx(
        [cells[0, 0, 1].sum(), cells[0, 0, :, 1].sum()], abs=0.1
    )
    assert (np.maximum(kl, composite_distribution(tables).marginals) < 0.7 * robust).all()


def test_a_folders_data_are_samples_and_its_lessons_start_from_start(visit, folder, monkeypatch):
    open_course(folder)
    assert datasets.sample_names()[-2:] == ["club", "pets"] and len(datasets.sample("pets").labels) == 2
    page = visit()
    assert "Our *club* <b>" in as_shown(page.app.button(key="start-club").label)
    assert "&lt;b&gt;" in page.click("start-club").app.get_by_key("lesson").get("html")[1].proto.body
    assert page.app.multiselect(key="dep.hide").value == ["age"]
    page.app.get_by_key("lesson").radio[0].set_value("Yes")
    assert shown_answer(page).startswith("No, $1 or $2. You said: Yes.")
    assert page.app.multiselect(key="dep.hide").value == [] and not page.app.warning
    monkeypatch.chdir(folder)
    assert page.run_python()["data"].digest == datasets.sample("club").digest

    assert as_shown(page.click("lesson-next").app.warning[0].value).endswith("has not used pg.example=zreo.")
    assert shown_answer(page).strip() == "It *vetoes*."
    assert "club.toml, line 13 (step 2): this page has not used pg.example=zreo and pg.exmaple." in as_shown(
        page.app.warning[0].value
    )
    assert page.app.button(key="lesson-next").label == "Finish"


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (
            "club",
            "version = 1",
            "version = 2",
            "line 1: this app reads `version = 1`, and the file is of version 2",
        ),
        ("club", "version = 1", "", "the file has no version"),
        ("club", '"By hand."', '"By hand.', "not valid TOML.*line 15"),
        (
            "club",
            'question = "What',
            'qestion = "What',
            r"line 16 \(step 2\): .*'qestion'. Did you mean 'question'",
        ),
        ("club", 'text = "By hand."', "", r"line 13 \(step 2\): `text` is missing"),
        ("club", "title", "titel", "line 2: .*Did you mean 'title'"),
        ("club", '["Yes", ', "[1, ", r"line 8 \(step 1\): `choices`: input should be a valid string"),
        ("club", 'answer = "No, $1', 'answer = "No $1', r"line 11 \(step 1\): there is no choice"),
        ("club", "/playground", "/playgrund", r"line 14 \(step 2\): .*Did you mean 'playground'"),
        (
            "club",
            "8501/dependencies?data=club",
            "8501/dependencies?data=upload-1",
            "line 5.*no data set 'upload-1'",
        ),
        ("club", 'b=chess"', 'b=chees"', "line 10.*in club, there is no label 'chees'. Did you mean 'chess'"),
        ("club", '"/dependencies', '"/data', "line 10.*the same page"),
        ("club", 'task = "Let the model see age."', "", "line 10.*needs a `task`"),
        ("data", "members.csv", "absent.csv", "line 3: .*absent.csv"),
        ("data", "labels =", "label =", "line 5: .*Did you mean 'labels'"),
        ("data", '"number"', '"numeral"', "line 3: .*numeral"),
        ("data", "data.club", "data.yeast", "line 3: .*'yeast' is taken"),
    ],
)
def test_a_mistake_is_reported_with_its_place(folder, file, old, new, message):
    path = folder / f"{file}.toml"
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(SettingError, match=rf"^{file}\.toml.*{message}"):
        open_course(folder)


def test_the_command_refuses_a_faulty_course_before_it_serves(folder, capsys):
    (folder / "data.toml").unlink()
    assert main(["app", "--course", str(folder)]) == 1
    assert re.search("members.csv: .*go in data.toml", capsys.readouterr().err, re.DOTALL)
    assert main(["app", "--course", str(folder / "absent")]) != 0


def test_the_guides_files_make_a_course(folder):
    guide = (EXAMPLE.parents[1] / "docs" / "teaching.md").read_text(encoding="utf-8")
    for name, text in zip(("week1", "data"), re.findall(r"```toml\n(.*?)```", guide, re.DOTALL), strict=True):
        (folder / f"{name}.toml").write_text(text.replace("postcode", "age"))
    open_course(folder)
    assert course.LESSONS["week1"].steps[0].tried == {"dep.hide": None}
    assert "age" not in datasets._added_samples["club"][0].features


def test_a_lesson_may_not_replace_one_of_the_apps(folder):
    (folder / "club.toml").rename(folder / "robust.toml")
    with pytest.raises(SettingError, match="Rename the file"):
        open_course(folder)


STEP = """version = 1
title = "One step"
[[step]]
text = "."
question = "?"
answer = "So."
task = "Do it."
link = '{}'
"""


def one_step(visit, tmp_path, link, task_link=None):
    (tmp_path / "one.toml").write_text(
        STEP.format(link) + (f"task_link = '{task_link}'" if task_link else "")
    )
    open_course(tmp_path)
    return visit().click("start-one")


@pytest.mark.parametrize(
    ("link", "change", "control"),
    [
        ("/methods?me.right=rakel", "rakel.k=2", "rakel.k"),
        ("/label_influence?data=hobbies&a=chess", "b=bridge", "li.target"),
        ("/predict?predict.method=iblr&train=50", "iblr.n_neighbors=3", "iblr.n_neighbors"),
        ("/joint_tables?train=50", "data=digits", "data"),
        ('/compare?methods=["prior"]', "cmp.seed=3", "cmp.seed"),
    ],
)
def test_the_control_that_a_task_needs_stands_in_the_open(visit, tmp_path, link, change, control):
    page = one_step(visit, tmp_path, link, f"{link}&{change}")
    assert page.app.get_by_key(control)
    for box in [*page.app.get("popover"), *page.app.expander]:
        assert control not in [getattr(part, "key", None) for part in box]


def test_a_step_without_a_task_link_keeps_the_students_work(visit, tmp_path):
    page = one_step(visit, tmp_path, "/decoders").set({"dec.cats": 65})
    assert shown_answer(page).strip() == "So." and page.settings["dec.cats"] == "65"
    assert page.set({"dec.cats": 70}).app.get_by_key("lesson-answer")
