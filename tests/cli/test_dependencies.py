import json
from xml.etree import ElementTree

import networkx as nx
import pandas as pd
import pytest

from cml_app.cli import main
from cml_core import __version__, inspection, label_dependencies
from cml_core.io import load_sample
from tests.inspection.tagged import tickets


def test_json_holds_the_librarys_figures(capsys):
    assert main(["dependencies", "hobbies", "--json", "--seed", "3"]) == 0
    printed = {(pair["a"], pair["b"]): pair for pair in json.loads(capsys.readouterr().out)["pairs"]}
    data = load_sample("hobbies")
    expected = label_dependencies(data.features, data.labels, conditional=True, random_state=3)
    assert len(printed) == len(expected)
    for pair in expected.itertuples():
        assert printed[pair.a, pair.b]["residual_q"] == pytest.approx(pair.q_value)


def test_the_table_lists_the_strongest_pairs_and_the_rules(tmp_path, capsys):
    data = load_sample("hobbies")
    labels = data.labels.assign(**{"[bold]tent": data.labels.camping & data.labels.chess})
    data.features.join(labels).to_csv(tmp_path / "people.csv", index=False)
    assert main(["dependencies", str(tmp_path / "people.csv"), "--labels", "last:9", "--top", "4"]) == 0
    printed = capsys.readouterr().out
    assert "the first 4 of 36" in printed
    assert any(line.split()[:3] == ["[bold]tent", "implies", "camping"] for line in printed.splitlines())


def test_tagged_text_is_explained_by_its_words(tmp_path, capsys):
    data = tickets()
    tags = ["|".join(data.labels.columns[row == 1]) for row in data.labels.to_numpy()]
    data.features.assign(tags=tags).to_csv(tmp_path / "tickets.csv", index=False)
    line = ["dependencies", str(tmp_path / "tickets.csv"), "--tags", "tags"]
    assert main([*line, "--text", "text", "--pair", "speed", "crash"]) == 0
    assert "“outage”" in capsys.readouterr().out
    assert main([*line, "--json", "--no-keep-counts"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["keep_counts"] is False


def test_the_folder_has_the_figure_the_links_the_graph_and_the_methods(tmp_path, capsys):
    data = load_sample("hobbies")
    odd = "<b>R&D</b> 50%_"
    data.features.join(data.labels.rename(columns={"hiking": odd})).to_csv(tmp_path / "p.csv", index=False)
    folder = tmp_path / "out"
    assert main(["dependencies", str(tmp_path / "p.csv"), "--labels", "last:8", "--output", str(folder)]) == 0
    expected = inspection.dependencies(data).links()
    assert pd.read_csv(folder / "links.csv").odds_low.tolist() == pytest.approx(expected.odds_low.tolist())
    graph = nx.read_graphml(folder / "network.graphml")
    assert graph.nodes["0"]["name"] == odd and sorted(graph.edges) == [("0", "1"), ("2", "3")]
    assert odd in "".join(ElementTree.parse(folder / "network.svg").getroot().itertext())
    assert r"R\&D" in (folder / "links.tex").read_text()
    methods = (folder / "methods.txt").read_text()
    assert all(fact in methods for fact in ("600 rows", "2 direct links", "age", __version__))


def test_one_labels_pairs_and_the_segments_differences(capsys):
    assert main(["dependencies", "hobbies", "--json", "--around", "chess", "--by", "age"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert [pair["b"] for pair in printed["pairs"]] == ["chess"] * 7
    assert len(printed["differences"]) == 28
    assert main(["dependencies", "hobbies", "--around", "chess", "--by", "age"]) == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--pair", "chess", "go"], "no label 'go'"),
        (["--by", "aeg"], "no feature 'aeg'"),
        (["--around", "go"], "no label 'go'"),
        (["--fdr", "5"], "between 0 and 1"),
        (["--labels", "chess"], "two labels"),
        (["--learner", "x"], "'x'"),
    ],
)
def test_bad_options_get_one_message(options, cause, capsys):
    assert main(["dependencies", "hobbies", *options]) != 0
    printed = capsys.readouterr()
    assert cause in printed.err and not printed.out
