from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from sklearn.linear_model import LogisticRegression

from benchmarks import dependence as cases
from cml_core import Dataset, SettingError, explain_pair, load_sample
from cml_core.data.simulation import PAIRS
from cml_core.inspection import dependencies
from cml_core.inspection._dependencies.graph import strongest_paths
from cml_core.inspection._dependencies.words import (
    COUNTS,
    DIRECT,
    EXPLAINED,
    OTHERS,
    UNDECIDED,
    UNEXPLAINED,
    map_reading,
)
from tests.inspection.tagged import WORDS, tickets


@pytest.fixture(scope="module")
def hobbies():
    return load_sample("hobbies")


@pytest.fixture(scope="module")
def result(hobbies):
    return dependencies(hobbies)


@pytest.fixture(scope="module")
def health():
    return dependencies(load_sample("health", partial=True))


@pytest.fixture(scope="module")
def tagged():
    return dependencies(tickets())


def as_data(features, labels):
    return Dataset(
        "case", pd.DataFrame(features).rename(columns=str), pd.DataFrame(labels).rename(columns=str)
    )


def test_reasons_follow_what_was_planted(result):
    pairs = result.frame().set_index(["a", "b"]).loc[list(PAIRS.values())]
    assert pairs.reason.tolist() == [DIRECT, DIRECT, EXPLAINED, UNDECIDED]
    assert pairs.verdict.tolist() == [UNEXPLAINED, UNEXPLAINED, EXPLAINED, UNDECIDED]
    assert "2 are linked directly; the features explain 1 (chiefly age)" in result.summary()
    assert "avoid each other" in result.pair("clubbing", "sunrise yoga").summary()
    assert sorted(map(sorted, result.groups)) == [[0, 1], [4, 5]]
    assert not result.keeps_counts


@pytest.mark.parametrize("seed", range(3))
def test_where_tags_bring_others_the_rest_repel_by_their_number_and_noise_explains_nothing(seed):
    rng, brings = np.random.default_rng(seed), [(0, 1), (2, 3), (3, 1), (4, 5), (5, 6), (7, 8)]
    labels = np.eye(12, dtype=int)[rng.choice(12, 900, p=np.array([5, 1, 5, 1, 5, 1, 1, 3, 2, 2, 2, 2]) / 30)]
    for first, second in brings:
        labels[:, second] |= labels[:, first] & (rng.random(900) < 0.45)
    found = dependencies(as_data(rng.normal(size=(900, 3)), labels))
    assert found.ends[found.reasons == DIRECT].tolist() == sorted(map(sorted, brings))
    repelling = found.reasons[found.found(found.marginal) & (found.marginal.excess < 0)]
    assert len(repelling) > 30 and (repelling == COUNTS).mean() > 0.9
    assert found.rules().empty
    assert EXPLAINED not in found.reasons and "features account" not in found.pair("0", "2").summary()


def test_where_the_two_commonest_tags_repel_their_other_partners_are_not_linked():
    rng, labels = np.random.default_rng(0), np.zeros((3000, 10), int)
    for row in labels:
        appeal = 1 / np.arange(2, 12)
        for _ in range(rng.choice([1, 2, 3], p=[0.5, 0.35, 0.15])):
            label = rng.choice(10, p=appeal / appeal.sum())
            row[label], appeal[label] = 1, 0
            appeal[1 - label] *= 0.1 if label < 2 else 1
    found = dependencies(as_data(rng.normal(size=(3000, 2)), labels))
    assert found.ends[found.reasons == DIRECT].tolist() == [[0, 1]]


def test_none_of_these_does_not_make_the_others_repel():
    rng = np.random.default_rng(0)
    labels = rng.random((1500, 4)) < 0.3
    labels = np.column_stack([labels, ~labels.any(axis=1)]).astype(int)
    found = dependencies(as_data(rng.normal(size=(1500, 2)), labels))
    assert found.determined.tolist() == [False] * 4 + [True] and not found.found(found.direct).any()


def test_a_hidden_feature_looks_like_a_direct_link(hobbies):
    assert dependencies(hobbies, hide=["age"]).pair("gardening", "bridge").reason == DIRECT


def test_few_rows_are_too_little_evidence(hobbies):
    rows = np.arange(600)
    labels = pd.DataFrame({"a": rows < 12, "b": (rows >= 10) & (rows < 22)}).astype(int)
    few = dependencies(Dataset("rare", hobbies.features, labels), level=0.025)
    pair = few.pair("a", "b")
    assert few.related[pair.place] and pair.reason == UNDECIDED
    assert "could be anything" in pair.summary()


def test_the_ends_of_a_chain_are_explained_by_the_labels_between():
    found = dependencies(as_data(*cases.chain(1)[:2]))
    assert found.ends[found.is_direct].tolist() == [[0, 1], [1, 2], [2, 3], [5, 6]]
    assert found.pair("0", "2").why() == "through 1"
    assert found.pair("3", "0").why() == "through 2 → 1"
    assert found.pair("0", "2").plot().layout.xaxis.title.text == "1"
    assert (found.layers["all"] != 0).sum() > (found.layers["features"] != 0).sum() > 4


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
    assert found.found(found.direct).all()
    assert found.reasons.tolist() == [UNDECIDED, DIRECT, DIRECT]
    assert "both go with a third" in found.pair("0", "1").summary()


def test_health_has_the_links_that_one_would_expect(health):
    assert health.pair("heart attack", "stroke").reason == DIRECT
    assert health.pair().names == ("anxiety medicine", "depression medicine")
    assert health.pair("arthritis", "cancer").why() == "features: age"
    assert health.is_direct.sum() < health.conditional_found.sum() / 2
    assert health.labels().set_index("label").chief_features.diabetes.startswith("higher glycohemoglobin")
    known = health.data.labels[["diabetes", "stroke"]].dropna()
    assert f"of the {len(known):,} where both are known" in health.pair("diabetes", "stroke").summary()


def test_the_bars_are_the_shares_in_all_rows_and_in_like_rows(health):
    figure, data = health.pair("arthritis", "cancer").plot(), health.data
    youngest, oldest = map(int, figure.layout.xaxis.ticktext[-1].split("–"))
    for place, rows in ((0, data.labels), (-1, data.labels[data.features.age.between(youngest, oldest)])):
        expected = rows.groupby("arthritis").cancer.mean().tolist()
        assert [bar.y[place] for bar in figure.data] == pytest.approx(expected)


def test_one_tag_a_row_is_noticed_and_heeded(tagged):
    assert tagged.keeps_counts and "the number of labels in a row, 1.3 on average" in tagged.summary()
    assert tagged.ends[tagged.is_direct].tolist() == [[0, 1]]
    assert tagged.pair("speed", "crash").why() == "features: “outage”"
    assert tagged.pair("login", "delivery").reason == COUNTS
    assert sorted(map(sorted, tagged.groups)) == [[0, 1], [6, 7]]
    for label in tagged.labels().head(6).itertuples():
        assert label.chief_features.split(", ")[0].strip("“”") in WORDS[label.label].split()


def test_with_exactly_one_tag_a_row_nothing_excludes_anything():
    rng = np.random.default_rng(0)
    data = as_data(rng.random((500, 2)), np.eye(5, dtype=int)[rng.integers(5, size=500)])
    found = dependencies(data)
    assert (found.reasons == COUNTS).all() and found.rules().empty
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
    assert "Direct link: they go together without exception" in found.pair("chess", "same").summary()


def test_counts_are_the_cross_table_in_either_order(health):
    labels = health.data.labels
    for a, b in [("asthma", "diabetes"), ("diabetes", "stroke")]:
        assert (health.pair(a, b).counts == pd.crosstab(labels[a], labels[b])).all(axis=None)


def test_the_rows_behind_a_cell_show_what_sets_them_apart(result, tagged, hobbies):
    rows = result.pair("gardening", "bridge").rows()
    both = (hobbies.labels.gardening & hobbies.labels.bridge) == 1
    assert rows.table.columns[:2].tolist() == ["Row", "age"]
    assert rows.table.age.tolist() == hobbies.features.age[both].tolist()
    assert f"age averages {hobbies.features.age[both].mean():.1f}" in rows.sentence
    rows = tagged.pair("speed", "crash").rows()
    assert "more often “outage”" in rows.sentence
    assert rows.table["Telling words"].str.startswith("“outage”").mean() > 0.9


def test_many_labels_are_shown_in_groups_and_the_rest_are_counted():
    rng = np.random.default_rng(0)
    labels = (rng.random((600, 6)) < 0.5)[:, np.arange(24) % 6] ^ (rng.random((600, 24)) < 0.15)
    found = dependencies(as_data(rng.random((600, 2)), labels.astype(int)))
    assert sorted(map(sorted, found.groups)) == [list(range(k, 24, 6)) for k in range(6)]
    shown = found.shown(12)
    assert found.plot(most=12).layout.yaxis.ticktext == tuple(map(str, shown))
    assert np.count_nonzero(np.diff(np.array(shown) % 6)) == len(set(np.array(shown) % 6)) - 1
    hidden = (found.is_direct & ~np.isin(found.ends, shown).all(axis=1)).sum()
    assert f"Left out: 12 labels and {hidden} links" in map_reading(found, "direct", shown)
    assert sorted(found.shown(4, ["7"])) == [1, 7, 13, 19]


@pytest.mark.parametrize("name", ["health", "tagged"])
def test_every_figure_is_valid_and_no_sentence_names_a_cause(name, request):
    found = request.getfixturevalue(name)
    pairs = [found.pair_at(place) for place in found.frame().drop_duplicates("reason").index]
    figures = [found.plot(layer, pair=pair.names) for layer, pair in zip(found.layers, pairs, strict=False)]
    for figure in [*figures, *(plot() for pair in pairs for plot in (pair.plot, pair.plot_tests))]:
        assert go.Figure(figure.to_dict()).data
    assert not any("cause" in found.pair_at(place).summary() for place in found.order)
    assert len({pair.reason for pair in pairs} & {OTHERS, COUNTS}) == 1


def test_a_looser_level_finds_more(result):
    assert replace(result, level=0.9).conditional_found.sum() > result.conditional_found.sum()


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
    ],
)
def test_mistakes_are_refused_with_the_cause(result, ask, cause):
    with pytest.raises(SettingError, match=cause):
        ask(result)
