import numpy as np
import pytest
from sklearn.datasets import load_digits

from cml_core import SettingError
from cml_core.data.simulation import simulate
from cml_core.io import load_benchmark, load_sample, load_uploads, to_arff
from cml_core.io.samples import sample_folder
from sample_data import rebuild


@pytest.mark.parametrize("build", [rebuild.hobbies, rebuild.digits])
def test_the_script_rebuilds_the_files(build):
    for name, content in to_arff(build()).items():
        assert (sample_folder() / name).read_bytes().splitlines() == content.splitlines()


def test_hobbies_are_the_simulators_default():
    assert load_sample("hobbies").digest == simulate().data.digest


def test_each_digit_lights_its_segments():
    data = load_sample("digits")
    # The usual gfedcba codes of a seven-segment display.
    codes = np.array([0x3F, 0x06, 0x5B, 0x4F, 0x66, 0x6D, 0x7D, 0x07, 0x7F, 0x6F])
    np.testing.assert_array_equal(data.labels.to_numpy() @ 2 ** np.arange(7), codes[load_digits().target])


def test_how_to_draw_a_row_comes_from_the_file_not_its_name():
    files = to_arff(load_sample("digits").take(range(5)), "meka")
    data = load_uploads({"other.arff": files["digits.arff"]})
    assert (data.image_shape, data.display) == ((8, 8), "seven-segment")
    assert data.select_labels(["top"]).display is None
    fewer_labels = load_uploads(files, labels="first:2")
    assert (fewer_labels.image_shape, fewer_labels.display) == (None, None)


def test_yeast_is_mulans(data_dir):
    assert load_sample("yeast").digest == load_benchmark("yeast").digest


def test_health_keeps_its_partly_known_rows():
    whole, partly = load_sample("health", partial=False), load_sample("health")
    assert partly.labels.shape == (5265, 12) and partly.labels.isna().any(axis=1).sum() == 287
    assert len(whole.labels) == 5265 - 287 and whole.labels.isin([0, 1]).all(axis=None)
    assert list(partly.labels) == list(rebuild.CONDITIONS) and list(partly.features) == list(
        rebuild.MEASUREMENTS
    )
    assert partly.features["minutes sitting"].max() < 24 * 60


def test_an_unknown_sample():
    with pytest.raises(SettingError, match="hobbies, health, digits, yeast"):
        load_sample("../hobbies")
