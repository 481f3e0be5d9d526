"""The manual's examples run, and its table of methods is the registry's. `make docs` checks its links."""

import re
from pathlib import Path

import pytest

from cml_core import METHODS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), namespace)


def test_the_readmes_links_lead_somewhere():
    page = ROOT / "README.md"
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


@pytest.mark.parametrize("key", METHODS)
def test_the_table_of_methods_is_current(key):
    info = METHODS[key]
    row = re.search(rf"^\| `{key}` \|(.*)\|$", text_of(ROOT / "docs" / "methods.md"), re.MULTILINE)
    _, name, parameters, limit = (cell.strip() for cell in row[1].split("|"))
    own = [item for item in info.parameters if item.name not in ("base_learner", "C", "threshold")]
    assert name == f"`{info.estimator.__name__}`"
    assert parameters == ", ".join(f"`{item.name}={item.default!r}`".replace("'", '"') for item in own)
    assert limit == str(info.max_labels or "")
