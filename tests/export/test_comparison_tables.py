from dataclasses import replace
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from cml_core.data.simulation import Dials, simulate
from cml_core.evaluation import Protocol, compare
from cml_core.export.comparison_tables import to_latex, to_markdown
from cml_core.export.report import html_report
from cml_core.export.tables import to_csv
from cml_core.inspection._dependencies import dependencies

AWKWARD = r"[a](b) <b>x</b></script> *a* _b_ $x$ 5% | & #1 \input{z} `c` ~d~"
METRICS = ["hamming_loss", "micro_f1", "log_loss"]


class Page(HTMLParser):
    """The tags, and the text outside scripts and styles."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.attributes = [], [], set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, text):
        if not self.cdata_elem:
            self.texts.append(text)


@pytest.fixture(scope="module")
def data():
    plain = simulate(Dials(rows=300)).data
    return replace(plain, name=AWKWARD, labels=plain.labels.rename(columns={"hiking": AWKWARD}))


@pytest.fixture(scope="module")
def comparison(data):
    found = compare([data, replace(data.take(range(150)), name="half")], ["prior", "br", "plr"], Protocol())
    return replace(found, contenders=(*found.contenders[:2], replace(found.contenders[2], name=AWKWARD)))


@pytest.fixture(scope="module")
def best_cell(comparison):
    scores = comparison.scores().query("method == 'BR' and data_set == 'half'")["log_loss"]
    return f"{scores.mean():.4f} ({scores.std() / 5**0.5:.4f})*"


def test_markdown_renders_names_as_typed_and_the_best_in_bold(comparison, best_cell):
    html = (
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(to_markdown(comparison, METRICS))
    )
    page = Page(html)
    assert set(page.tags) == {"h2", "table", "thead", "tbody", "tr", "th", "td", "strong", "ul", "li", "p"}
    assert page.texts.count(AWKWARD) == page.tags.count("table") == 3
    assert page.tags.count("td") == 3 * 3 * 4
    assert f"<strong>{best_cell}</strong>" in html
    assert "<td>n/a</td>" in html


def test_latex_uses_booktabs_and_escapes_names(comparison, best_cell):
    latex = to_latex(comparison, METRICS)
    assert latex.count(r"\toprule") == latex.count(r"\bottomrule") == 3
    assert r"Method & Hamming loss $\downarrow$ & Micro F1 $\uparrow$ & Log loss $\downarrow$ \\" in latex
    assert rf"\textbf{{{best_cell}}}" in latex
    escaped = (
        r"{[}a{]}(b) \textless{}b\textgreater{}x\textless{}/b\textgreater{}\textless{}/script\textgreater{} "
        r"{*}a{*} \_b\_ \$x\$ 5\% \textbar{} \& \#1 \textbackslash{}input\{z\} "
        r"\textasciigrave{}c\textasciigrave{} \textasciitilde{}d\textasciitilde{}"
    )
    assert latex.count(f"\n{escaped} & ") == 3
    assert r"\input" not in latex


def test_the_report_has_all_three_parts_links_to_nothing_and_keeps_names_as_text(data, comparison, best_cell):
    dependence = dependencies(data)
    page = Page(html_report(data, dependence, comparison, METRICS))
    assert page.tags.count("h2") == 3
    assert page.tags.count("figure") == page.tags.count("script") - 1 == 2 + 1 + 2 + 3
    assert not page.attributes & {"src", "href"}
    assert {AWKWARD, best_cell, comparison.verdict("hamming_loss")} <= set(page.texts)
    assert "x" not in page.texts


def test_every_export_marks_the_extension(data):
    comparison = compare(data.take(range(60)), ["prior", "cmm_plus:n_trees=20"], Protocol("holdout"))
    exports = [
        to_csv(comparison.summary()),
        to_csv(comparison.scores()),
        to_markdown(comparison, METRICS),
        to_latex(comparison, METRICS),
        " ".join(Page(html_report(None, None, comparison)).texts),
    ]
    for text in exports:
        assert text.count("CMM+ (extension") == text.count("CMM+") > 0


def test_the_report_says_when_dependence_was_tested_on_part_of_the_data(data):
    part = data.subsample(100).most_frequent_labels(3)
    text = " ".join(Page(html_report(data, dependencies(part), None)).texts)
    assert "tested on 100 rows and 3 labels only" in text
