import re

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from sklearn.linear_model import LogisticRegression

from benchmarks import dependence as cases
from cml_core import Dataset, SettingError, explain_pair, label_dependencies, load_sample
from cml_core.data.simulation import PAIRS, Dials, simulate
from cml_core.export import methods_paragraph
from cml_core.inspection import dependencies
from cml_core.network import Reason
from cml_core.network.graph import strongest_paths
from tests.inspection.tagged import WORDS, tickets


@pytest.fixture(scope="module")
def hobbies():
    return load_sample("hobbies")


@pytest.fixture(scope="module")
def result(hobbies):
    return dependencies(hobbies)


@pytest.fixture(scope="module")
def health():
    return dependencies(load_sample("health"))


@pytest.fixture(scope="module")
def tagged():
    return dependencies(tickets())


def as_data(features, labels):
    return Dataset(
        "case", pd.DataFrame(features).rename(columns=str), pd.DataFrame(labels).rename(columns=str)
    )


def links(found):
    return sorted(found.findings.ends[found.links().index].tolist())


def lines(figure):
    [targets] = [trace for trace in figure.data if trace.marker and trace.marker.color == "rgba(0,0,0,0)"]
    return set(map(tuple, targets.customdata))


def captions(figure):
    return [text.strip("\u00a0") for text in figure.data[-1].text]


def test_reasons_follow_what_was_planted(result):
    pairs = result.frame().set_index(["a", "b"]).loc[list(PAIRS.values())]
    assert pairs.why.tolist() == [Reason.DIRECT, Reason.DIRECT, "features: age", Reason.UNDECIDED]
    assert np.log(pairs.odds_ratio).tolist() == pytest.approx([2.5, -2.5, 0, 0], abs=0.7)
    assert result.labels().group.fillna(0).tolist() == [1, 1, 0, 0, 0, 0, 0, 0]
    assert result.hidden_causes().shape == (8, 0) and not result.findings.analysis.keeps_counts


def test_a_cause_behind_six_labels_is_found_and_one_behind_two_is_a_link():
    data, truth = simulate(Dials(hidden=2.5, rows=2000))
    found = dependencies(data)
    is_reached = np.array([truth.loading(name) > 0 for name in data.labels])
    loadings = found.hidden_causes()["cause 1"]
    assert loadings[is_reached].min() > 2 * loadings[~is_reached].abs().max()
    assert found.pair("baking", "chess").why() == "hidden cause 1"
    rows = found.causes()[0].rows().Labels.str.contains("baking")
    assert rows.tolist() == [True] * 10 + [False] * 10
    narrow = dependencies(simulate(Dials(hidden=2.5, reach=2)).data)
    assert narrow.pair("baking", "chess").reason == Reason.DIRECT and not narrow.causes()


def test_the_function_and_the_result_give_one_answer(tagged):
    table = label_dependencies(tagged.data.features, tagged.data.labels, conditional=True, direct=True)
    assert table.q_value.tolist() == tagged.frame().sort_index().partial_q.tolist()


def test_segments_differ_only_where_they_do():
    parts = [simulate(Dials(rows=900, seed=seed)).data for seed in (0, 1)]
    labels = pd.concat([part.labels for part in parts], ignore_index=True)
    labels.loc[900:1400, "chess"] = labels.baking
    features = pd.concat([part.features for part in parts], ignore_index=True)
    found = dependencies(Dataset("two", features.assign(town=np.repeat(["x", "y"], 900)), labels), by="town")
    table = found.differences()
    [differing] = table[table.q_value < 0.05].to_numpy().tolist()
    assert differing[:2] == ["baking", "chess"] and differing[2] < 1.5 < 8 < differing[3]
    nodes = [trace for trace in found.plot().data if trace.mode == "markers+text"]
    assert len(nodes) == 2 and nodes[0].text == nodes[1].text


def test_men_and_women_do_not_differ_on_health():
    assert (dependencies(load_sample("health"), by="sex").differences().q_value < 0.05).sum() <= 1


@pytest.mark.parametrize("seed", range(3))
def test_where_tags_bring_others_the_rest_repel_by_their_number_and_noise_explains_nothing(seed):
    rng, brings = np.random.default_rng(seed), [(0, 1), (2, 3), (3, 1), (4, 5), (5, 6), (7, 8)]
    labels = np.eye(12, dtype=int)[rng.choice(12, 900, p=np.array([5, 1, 5, 1, 5, 1, 1, 3, 2, 2, 2, 2]) / 30)]
    for first, second in brings:
        labels[:, second] |= labels[:, first] & (rng.random(900) < 0.45)
    found = dependencies(as_data(rng.normal(size=(900, 3)), labels))
    assert links(found) == sorted(map(sorted, brings))
    repelling = found.frame().query("phi < 0 and phi_q < 0.05").reason
    assert len(repelling) > 30 and (repelling == Reason.COUNTS).mean() > 0.9
    assert found.rules().empty and Reason.FEATURES not in set(found.frame().reason)


def test_where_the_two_commonest_tags_repel_their_other_partners_are_not_linked():
    rng, labels = np.random.default_rng(0), np.zeros((3000, 10), int)
    for row in labels:
        appeal = 1 / np.arange(2, 12)
        for _ in range(rng.choice([1, 2, 3], p=[0.5, 0.35, 0.15])):
            label = rng.choice(10, p=appeal / appeal.sum())
            row[label], appeal[label] = 1, 0
            appeal[1 - label] *= 0.1 if label < 2 else 1
    found = dependencies(as_data(rng.normal(size=(3000, 2)), labels))
    assert links(found) == [[0, 1]]


def test_none_of_these_does_not_make_the_others_repel():
    rng = np.random.default_rng(0)
    labels = rng.random((1500, 4)) < 0.3
    labels = np.column_stack([labels, ~labels.any(axis=1)]).astype(int)
    found = dependencies(as_data(rng.normal(size=(1500, 2)), labels))
    assert all(4 in link for link in links(found))


def test_labels_that_rise_together_over_time_are_explained_by_the_date():
    rng = np.random.default_rng(0)
    days = pd.DataFrame({"opened": pd.date_range("2024-01-01", periods=1000, tz="UTC")})
    data = as_data(days, (np.linspace(-3, 3, 1000)[:, None] > rng.logistic(size=(1000, 2))).astype(int))
    found = dependencies(data)
    assert found.pair().why() == "features: opened"
    assert explain_pair(data.features, data.labels, "0", "1").index.tolist() == ["opened"]
    assert re.search(r"2024-\d\d-\d\d to 2024-", found.pair().rows(0, 0).sentence)
    assert "opened" in methods_paragraph(found) and data.column_roles == {"opened": "date"}
    assert dependencies(data, hide=["opened"]).pair().reason == Reason.DIRECT


def test_a_date_that_only_one_labels_rows_have_hides_no_link(hobbies):
    first_hike = pd.Series(pd.date_range("2020-01-01", periods=len(hobbies.labels)))
    features = hobbies.features.assign(first_hike=first_hike.where(hobbies.labels.hiking == 1))
    assert dependencies(as_data(features, hobbies.labels)).pair("hiking", "camping").reason == Reason.DIRECT


def test_past_the_most_labels_the_rarest_are_left_out_and_counted(hobbies, monkeypatch):
    monkeypatch.setattr("cml_core.inspection._dependencies.entrance.MOST_LABELS", 5)
    found = dependencies(hobbies)
    assert set(found.names) == set(hobbies.labels.sum().nlargest(5).index)
    assert "3 rarer" in found.summary() and "3 rarer" in methods_paragraph(found)


def test_a_hidden_feature_looks_like_a_direct_link(hobbies):
    assert dependencies(hobbies, hide=["age"]).pair("gardening", "bridge").reason == Reason.DIRECT


def test_the_ends_of_a_chain_are_explained_by_the_labels_between():
    found = dependencies(as_data(*cases.chain(1)[:2]))
    assert links(found) == [[0, 1], [1, 2], [2, 3], [5, 6]]
    assert found.pair("0", "2").why() == "through 1"
    assert found.pair("3", "0").path == [2, 1]
    figures = [found.plot(layer) for layer in ("all", "features", "direct")]
    assert len(lines(figures[0])) > len(lines(figures[1])) > len(lines(figures[2])) == 4
    assert captions(figures[0]) == captions(figures[1]) == captions(figures[2])


def test_a_path_has_its_pairs_sign():
    links = np.zeros((5, 5))
    links[[0, 1, 0, 2], [1, 3, 2, 3]] = 0.9, -0.9, 0.3, 0.3
    pairs, together = np.array([[0, 3], [0, 3], [0, 4]]), np.array([True, False, True])
    assert strongest_paths(links + links.T, pairs, together) == [[2], [1], []]


def test_two_labels_that_both_bring_a_third_are_not_linked():
    rng = np.random.default_rng(0)
    parents = rng.random((2000, 2)) < 0.3
    child = rng.random(2000) < np.where(parents.any(axis=1), 0.9, 0.05)
    found = dependencies(as_data(rng.random((2000, 2)), np.column_stack([parents, child]).astype(int)))
    assert links(found) == [[0, 2], [1, 2]] and found.frame().odds_high[0] < 0.5


def test_health_has_the_links_that_one_would_expect(health):
    assert health.pair("heart attack", "stroke").reason == Reason.DIRECT
    assert health.pair().names == ("anxiety medicine", "depression medicine")
    assert health.pair("arthritis", "cancer").why() == "features: age"
    assert (health.links().odds_low > 1).all() and len(health.links()) < 12
    assert health.hidden_causes().shape == (12, 1) and (health.hidden_causes() > 0).all(axis=None)
    assert health.labels().set_index("label").chief_features.diabetes.startswith("higher glycohemoglobin")


def test_a_pairs_sentence_and_chart_have_the_same_odds_ratios(health):
    for place in health.frame().drop_duplicates("reason").index:
        pair = health.pair_at(place)
        (n00, n01), (n10, n11) = pair.counts + 0.5
        assert pair.frame().odds_ratio.iloc[0] == pytest.approx(n00 * n11 / n01 / n10)
        written = {trace.text[0] for trace in pair.plot().data}
        quoted = re.findall(r"([\d.]+) times", pair.summary())
        assert quoted and set(quoted) <= written


def test_a_weak_pair_that_is_no_link_is_set_beside_the_background(health):
    pair = health.pair("asthma", "arthritis")
    assert pair.reason == Reason.UNDECIDED and pair.frame().odds_low.iloc[-1] > 1
    low, high = map(float, re.search(r"from ([\d.]+) to ([\d.]+)\.$", pair.summary()).groups())
    assert np.log([low, high]) / 2 == pytest.approx(
        np.array([-1, 1]) * health.findings.analysis.network.split.background, abs=0.03
    )


def test_one_tag_a_row_is_noticed_and_heeded(tagged):
    assert tagged.findings.analysis.keeps_counts
    assert links(tagged) == [[0, 1]]
    assert tagged.pair("speed", "crash").why() == "features: “outage”"
    assert tagged.pair("login", "delivery").reason == Reason.COUNTS
    for label in tagged.labels().head(6).itertuples():
        assert label.chief_features.split(", ")[0].strip("“”") in WORDS[label.label].split()


def test_with_exactly_one_tag_a_row_nothing_excludes_anything():
    rng = np.random.default_rng(0)
    data = as_data(rng.random((500, 2)), np.eye(5, dtype=int)[rng.integers(5, size=500)])
    found = dependencies(data)
    assert (found.frame().reason == Reason.COUNTS).all() and found.rules().empty
    assert len(dependencies(data, keep_counts=False).rules()) == 10


def test_rules_need_no_exception_and_more_than_chance(hobbies):
    base = hobbies.labels
    labels = base[["chess", "hiking"]].assign(
        openings=base.chess & base.baking,
        rest=(1 - base.chess) & base.hiking,
        same=base.chess,
        once=np.arange(600) == 0,
    )
    found = dependencies(Dataset("rules", hobbies.features, labels.astype(int)))
    rules = found.rules()
    assert {
        ("openings", "implies", "chess"),
        ("rest", "excludes", "chess"),
        ("chess", "equals", "same"),
    } < set(zip(rules.a, rules.rule, rules.b, strict=True))
    assert "once" not in {*rules.a, *rules.b}
    assert found.pair("chess", "same").reason == Reason.DIRECT


def test_counts_are_the_cross_table_in_either_order(health):
    labels = health.data.labels
    for a, b in [("asthma", "diabetes"), ("diabetes", "stroke")]:
        assert (health.pair(a, b).counts == pd.crosstab(labels[a], labels[b])).all(axis=None)


def test_the_rows_behind_a_cell_show_what_sets_them_apart(result, tagged, hobbies):
    rows = result.pair("gardening", "bridge").rows()
    both = (hobbies.labels.gardening & hobbies.labels.bridge) == 1
    assert rows.table.columns[:3].tolist() == ["Row", "Labels", "age"]
    assert rows.table.age.tolist() == hobbies.features.age[both].tolist()
    assert f"age averages {hobbies.features.age[both].mean():.0f}" in rows.sentence
    rows = tagged.pair("speed", "crash").rows()
    assert "more often “outage”" in rows.sentence
    assert rows.table.text.str.contains("outage").mean() > 0.9


@pytest.mark.parametrize("kind", ["chains", "causes"])
def test_labels_of_one_group_or_one_cause_stand_together(kind):
    rng = np.random.default_rng(0)
    flips = rng.random((2000, 4, 6)) < 0.15
    flips = flips.cumsum(axis=1) % 2 if kind == "chains" else flips
    labels = ((rng.random((2000, 1, 6)) < 0.5) ^ flips).reshape(2000, 24)
    found = dependencies(as_data(rng.random((2000, 2)), labels.astype(int)))
    moved = [sorted(map(int, cause.frame().label[:4])) for cause in found.causes()]
    expected = [list(range(k, 24, 6)) for k in range(6)]
    assert sorted(found.findings.groups if kind == "chains" else moved) == expected
    shown = np.array(captions(found.plot()), int)
    assert len(shown) == 24 and np.count_nonzero(np.diff(shown % 6)) == 5
    assert {1, 7, 13, 19} <= set(map(int, captions(found.plot(around=["7"])))) != set(shown)


@pytest.mark.parametrize("name", ["health", "tagged"])
def test_every_figure_is_valid_and_its_lines_stay_inside_the_ring(name, request):
    found = request.getfixturevalue(name)
    pairs = [found.pair_at(place) for place in found.frame().drop_duplicates("reason").index]
    figures = [found.plot(layer, pair=pair.names) for layer, pair in zip(found.layers, pairs, strict=False)]
    for figure in [*figures, *(each.plot() for each in [*pairs, *found.causes()])]:
        assert go.Figure(figure.to_dict()).data
    for trace in (trace for figure in figures for trace in figure.data):
        assert np.nanmax(np.hypot(trace.x, trace.y), initial=0) < 1.002


def test_a_looser_level_finds_more(result):
    assert result.at_level(0.9).findings.related.sum() > result.findings.related.sum()


def test_shares_agree_with_the_formula_on_scikit_learns_weights():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((4000, 4)) @ (np.eye(4) + 0.3 * rng.standard_normal((4, 4)))
    Y = (X @ [[1, 1], [0.6, 0.8], [1, 0], [0, 0]] + rng.logistic(size=(4000, 2)) > 0).astype(int)
    u, v = (LogisticRegression().fit(X, y).coef_[0] for y in Y.T)
    S = np.cov(X, rowvar=False)
    shares = explain_pair(X * [1, 1000, 0.01, 1], Y, 0, 1)
    assert shares.is_monotonic_decreasing
    assert shares.sort_index().tolist() == pytest.approx(
        (u * (S @ v) + v * (S @ u)) / (2 * u @ S @ v), abs=0.02
    )


def test_a_category_is_one_share_and_a_text_a_share_for_each_word(hobbies):
    features = hobbies.features.assign(age=pd.qcut(hobbies.features.age, 4, labels=list("abcd")))
    shares = explain_pair(features, hobbies.labels.mask(np.eye(600, 8) == 1), "gardening", "bridge")
    assert (
        shares.index[0] == "age" and set(shares.index) == set(features) and shares.sum() == pytest.approx(1)
    )
    data = tickets(600)
    shares = explain_pair(data.features, data.labels, "speed", "crash")
    assert shares.index[0] == "outage" and "minutes" in shares and "text" not in shares


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda found: found.pair("hikking", "chess"), "Did you mean 'hiking'"),
        (lambda found: found.pair("chess", "chess"), "different labels"),
        (lambda found: found.plot("counts"), "no layer 'counts'"),
        (lambda found: dependencies(found.data, hide=["agee"]), "no feature 'agee'"),
        (lambda found: dependencies(found.data.take(range(40)), by="age"), "two segments"),
        (lambda found: found.differences(), "by="),
    ],
)
def test_mistakes_are_refused_with_the_cause(result, ask, cause):
    with pytest.raises(SettingError, match=cause):
        ask(result)
