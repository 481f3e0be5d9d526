import json

import pytest

from cml_app.cli import main
from cml_core import label_dependencies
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
    assert "the strongest 4" in printed
    assert any(line.split()[:3] == ["[bold]tent", "implies", "camping"] for line in printed.splitlines())


def test_tagged_text_is_explained_by_its_words(tmp_path, capsys):
    data = tickets()
    tags = ["|".join(data.labels.columns[row == 1]) for row in data.labels.to_numpy()]
    data.features.assign(tags=tags).to_csv(tmp_path / "tickets.csv", index=False)
    line = ["dependencies", str(tmp_path / "tickets.csv"), "--tags", "tags"]
    assert main([*line, "--text", "text", "--pair", "speed", "crash"]) == 0
    assert "chiefly through “outage”" in capsys.readouterr().out
    assert main([*line, "--json", "--no-keep-counts"]) == 0
    printed = capsys.readouterr()
    assert "add --text 'text'" in printed.err and json.loads(printed.out)["keep_counts"] is False


def test_json_keeps_its_released_fields(capsys):
    assert main(["dependencies", "health", "--json", "--top", "1"]) == 0
    printed = json.loads(capsys.readouterr().out)
    fields = "a b verdict both phi phi_q expected residual low high residual_q"
    assert printed["rows"] == 5265 and {"fdr", "rules"} < set(printed)
    assert set(fields.split()) < set(printed["pairs"][0])
    assert printed["pairs"][0]["verdict"] == "not explained by this model"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--pair", "chess", "go"], "no label 'go'"),
        (["--fdr", "5"], "between 0 and 1"),
        (["--labels", "chess"], "two labels"),
        (["--learner", "x"], "'x'"),
    ],
)
def test_bad_options_get_one_message(options, cause, capsys):
    assert main(["dependencies", "hobbies", *options]) != 0
    printed = capsys.readouterr()
    assert cause in printed.err and not printed.out
