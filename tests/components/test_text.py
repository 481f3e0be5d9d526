"""The comments here are made up. The sentence model is the real one, from the Hugging Face hub."""

import shutil
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from huggingface_hub import hf_hub_download
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

from cml_core import Dataset, SettingError, make_model
from cml_core.components import embedding
from cml_core.components.encoding import FeatureEncoder
from cml_core.components.text import TextColumn
from cml_core.inspection._contributions import Contributions

MODEL = "Xenova/all-MiniLM-L6-v2"
TEXTS = pd.Series(
    ["Refund, please!", "no refunds  yet?", "LOGIN fails", None, "login: refund?", "可以退款吗"] * 3
)


def comments(words, rows=60):
    rng = np.random.default_rng(0)
    which = rng.integers(2, size=rows)
    texts = [f"about the {rng.choice(words[k])} of day{row}" for row, k in enumerate(which)]
    return pd.DataFrame({"text": texts}), pd.DataFrame({"first": 1 - which, "second": which})


def test_the_weights_are_scikit_learns_tf_idf_of_words_and_of_pieces():
    column = TextColumn(TEXTS)
    found = pd.DataFrame(column.numbers(TEXTS).toarray(), columns=pd.MultiIndex.from_tuples(column.terms()))
    pieces = {"analyzer": "char_wb", "ngram_range": (1, 4), "min_df": 3}
    for kind, options in (("word", {}), ("letters", pieces)):
        oracle = TfidfVectorizer(sublinear_tf=True, **options)
        expected = oracle.fit_transform(TEXTS.fillna("")).toarray()
        ours = found[kind][oracle.get_feature_names_out()].to_numpy()
        assert found[kind].shape == expected.shape
        np.testing.assert_allclose(ours / np.linalg.norm(ours[0]), expected)


def test_text_is_used_with_no_option_and_a_misspelt_word_still_counts():
    features, labels = comments([["invoice"], ["password"]])
    features = Dataset("", features, labels).features
    assert (cross_val_predict(make_model("br"), features, labels, cv=2) == labels).all(axis=None)
    model = make_model("br", random_state=0).fit(features, labels)
    new = pd.DataFrame({"text": ["my invoise!", "passwrod"]})
    assert model.predict(new).tolist() == [[1, 0], [0, 1]]
    terms = Contributions(model.encoder_, model.feature_weights().to_numpy(), new)
    assert terms.chief(0, 0, 1)[0][0] == "“invoise”"


def test_blank_text_and_no_rows_are_no_errors():
    encoder = FeatureEncoder(text_columns=["text"])
    assert encoder.fit_transform(pd.DataFrame({"text": [None, ""], "size": [1, 2]})).shape == (2, 1)
    assert TextColumn(TEXTS).numbers(TEXTS[:0]).shape[0] == 0


def test_a_sentence_model_knows_words_that_training_never_showed():
    features, labels = comments([["dog", "cat", "horse"], ["bus", "train", "truck"]])
    new = pd.DataFrame({"text": ["a puppy", "a kitten", "a lorry", "a railway"]})
    features.attrs["embed"] = MODEL
    model = make_model("br", random_state=0).fit(features, labels)
    first = model.predict_proba(new)[:, 0]
    assert first[:2].min() > first[2:].max()
    assert (model.encoder_.feature_sources().kind == "embedding").sum() == 384


def test_each_text_is_embedded_once_and_alike_from_a_folder(tmp_path, monkeypatch):
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        shutil.copy(hf_hub_download(MODEL, name), tmp_path)
    from_hub = embedding.embed(["one", "a much longer text " * 200], MODEL)
    embedded = []
    real = embedding.SentenceModel.__call__
    monkeypatch.setattr(
        embedding.SentenceModel, "__call__", lambda it, text: embedded.append(text) or real(it, text)
    )
    found = embedding.embed(["one", "one", " "], str(tmp_path))
    embedding.embed(["one"], str(tmp_path))
    assert embedded == ["one", " "]
    np.testing.assert_array_equal(found[0], from_hub[0])
    np.testing.assert_allclose(np.linalg.norm(found, axis=1), [1, 1, 0], atol=1e-6)


def test_a_missing_model_or_extra_says_how_to_get_it(tmp_path, monkeypatch):
    with pytest.raises(SettingError, match=f"not found.*{MODEL}"):
        embedding.embed(["a"], str(tmp_path))
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("damaged")
    with pytest.raises(SettingError, match="cannot be used"):
        embedding.embed(["a"], str(tmp_path))
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(SettingError, match=r"\.\[embed\]"):
        embedding.embed(["a"], str(tmp_path))


def test_a_tag_that_hangs_on_few_words_is_ranked_better_than_under_one_penalty():
    rng = np.random.default_rng(0)
    vocabulary = np.array(["".join(letters) for letters in rng.choice(list("abcdefghijklmnop"), (400, 6))])
    words = rng.integers(400, size=(1500, 25))
    table = pd.DataFrame({"text": [" ".join(vocabulary[row]) for row in words]})
    has_keyword = (words < 3).any(axis=1)
    tags = (rng.random(1500) < np.where(has_keyword, 0.7, 0.05)).astype(int)[:, None]

    ours = make_model("br", random_state=0).fit(table[:500], tags[:500]).predict_proba(table[500:])
    plain = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10)).fit(table.text[:500], tags[:500, 0])
    theirs = plain.predict_proba(table.text[500:])[:, 1]
    precision = partial(average_precision_score, tags[500:])
    assert precision(ours) > 1.1 * precision(theirs)
    assert precision(ours) > 0.95 * precision(has_keyword[500:])
