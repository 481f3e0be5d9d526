import re
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from cml_core.data.simulation import Dials, simulate
from cml_core.evaluation import METRICS as METRICS_BY_KEY, PAPERS, MethodSpec, Protocol, compare
from cml_core.export import latex
from cml_core.export.comparison_tables import paper_to_latex, result_tables, to_latex, to_markdown
from cml_core.export.report import html_report
from cml_core.export.tables import to_csv
from cml_core.inspection import dependencies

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
    return f"{scores.mean():.4f} ({scores.std() * (1 / 5 + 1 / 4) ** 0.5:.4f})*"


def test_markdown_renders_names_as_typed_and_the_best_in_bold(comparison, best_cell):
    html = (
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(to_markdown(comparison, METRICS))
    )
    page = Page(html)
    assert set(page.tags) == {"h2", "table", "thead", "tbody", "tr", "th", "td", "strong", "ul", "li", "p"}
    assert (page.texts.count(AWKWARD), page.tags.count("table")) == (5, 4)
    assert page.tags.count("td") == 4 * 3 * 4
    assert f"<strong>{best_cell}</strong>" in html
    assert "<td>n/a</td>" in html


def test_the_table_of_data_sets_by_methods_has_the_means_and_their_ranks(comparison, best_cell):
    (table,) = result_tables(comparison, ["log_loss"], by="metric")
    assert table.headings == ["Data set", "Frequencies", "BR", AWKWARD]
    assert list(table.rows) == [AWKWARD, "half", "Mean rank"]
    assert (table.rows["half"][1].text, table.rows["Mean rank"][1].text) == (best_cell, "1.00*")
    assert best_cell.startswith(f"{comparison.table('log_loss').loc['half', 'BR']:.4f}")


def test_latex_uses_booktabs_and_escapes_names(comparison, best_cell):
    source = to_latex(comparison, ["log_loss"])
    assert source.count(r"\toprule") == source.count(r"\bottomrule") == 4
    assert r"Method & Log loss $\downarrow$ \\" in source
    assert rf"\textbf{{{best_cell}}}" in source
    assert r"\input" not in source
    assert latex.escape("[a] $5% ≥ −λ--") == r"{[}a{]} \$5\% $\geq$ $-$$\lambda$-{}-"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="TeX is not installed")
def test_latex_compiles_and_fits_an_article_page(comparison, tmp_path):
    names = [
        "age ≥ 65 − λ",
        "名前 Ж 😀",
        "W" * 70,
        "CMM+ (extension, n_trees=20/200, loss=f1)",
        "Frequencies",
    ]
    names += ["".join(map(chr, range(start, start + 56))) for start in range(0xA1, 0x180, 56)]
    names += ["long " * 99, *(f"method {number}" for number in range(20))]
    study, first = comparison.studies[0], comparison.run(comparison.studies[0], comparison.contenders[1])
    many = replace(
        comparison, studies=(study,), contenders=tuple(MethodSpec(name, {}, name) for name in names)
    )
    for spec in many.contenders:
        many = many.with_run(study, spec, first)
    parts = [to_latex(comparison, list(METRICS_BY_KEY)[:count]) for count in (3, 5, 16)]
    parts += [to_latex(many), to_latex(many, ["coverage"], by="metric")]
    preamble = r"\documentclass{article}\usepackage{booktabs}\usepackage[T1]{fontenc}\begin{document}"
    (tmp_path / "all.tex").write_text("\n".join([preamble, *parts, r"\end{document}"]), encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "all.tex"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert re.findall(r"^!.*|Overfull.*|Float too large.*", ran.stdout, re.MULTILINE) == []
    assert ran.returncode == 0


def test_the_report_has_all_three_parts_links_to_nothing_and_keeps_names_as_text(data, comparison, best_cell):
    dependence = dependencies(data)
    page = Page(html_report(data, dependence, comparison, METRICS))
    assert page.tags.count("h2") == 3
    assert page.tags.count("figure") == page.tags.count("script") - 1 > 2 + 2 + 3
    assert not page.attributes & {"src", "href"}
    assert {AWKWARD, best_cell, comparison.verdict("hamming_loss")} <= set(page.texts)
    assert "x" not in page.texts


def test_a_reproductions_latex_has_the_published_figures():
    paper = PAPERS["zhang-schneider"]
    source = paper_to_latex(paper, paper.stored())
    assert all(f"{figure:.4f}" in source for figure in paper.published["yeast"]["cmm"])


def test_every_export_marks_the_extension(data):
    comparison = compare(data.take(range(60)), ["prior", "cmm_plus:n_trees=20"], Protocol("holdout"))
    exports = [
        to_csv(comparison.summary()),
        to_csv(comparison.scores()),
        to_markdown(comparison, METRICS),
        to_latex(comparison, METRICS[:1]),
        " ".join(Page(html_report(None, None, comparison)).texts),
    ]
    for text in exports:
        assert text.count("CMM+ (extension") == text.count("CMM+") > 0


def test_the_report_says_how_many_rows_the_network_had(data):
    part = data.subsample(100).most_frequent_labels(3)
    text = " ".join(Page(html_report(data, dependencies(part), None)).texts)
    assert "3 binary labels from 100 rows" in text
