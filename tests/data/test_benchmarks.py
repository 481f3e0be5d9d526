"""The public benchmarks, against liac-arff and the standard XML parser."""

from xml.etree import ElementTree

import arff
import numpy as np
import pytest

from cml_core import DataError, load_dataset
from cml_core.io import BENCHMARKS, load_benchmark


def test_every_mulan_file_has_the_labels_of_its_xml(data_dir):
    paths = [(path, xml) for xml in data_dir.glob("*/*.xml") for path in xml.parent.glob("*.arff")]
    assert paths
    for path, xml in paths:
        names = {node.get("name") for node in ElementTree.parse(xml).iter()} - {None}
        assert set(load_dataset(path).labels) == names, path.name


@pytest.mark.parametrize("file", ["emotions/emotions.arff", "flags/flags.arff", "medical/medical-train.arff"])
def test_values_agree_with_liac_arff(data_dir, file):
    data = load_dataset(data_dir / file)
    content = arff.loads((data_dir / file).read_text(), encode_nominal=True)
    columns = [
        column.cat.codes if column.dtype == "category" else column for _, column in data.features.items()
    ]
    assert [*data.features, *data.labels] == [name for name, _ in content["attributes"]]
    np.testing.assert_array_equal(np.column_stack([*columns, data.labels]), content["data"])


@pytest.mark.parametrize(
    ("file", "shape", "unlabelled"),
    [
        ("Music.arff", (592, 6), 0),
        ("Music-train.arff", (491, 6), 0),
        ("Music-test.arff", (101, 6), 0),
        ("Music_missing_classes.arff", (0, 6), 592),
        ("Enron.arff.bz2", (1702, 53), 0),
    ],
)
def test_meka_files(data_dir, file, shape, unlabelled):
    data = load_dataset(data_dir / "meka" / file)
    assert (data.labels.shape, len(data.unlabelled)) == (shape, unlabelled)
    assert data.labels.columns[0] in ("amazed-suprised", "A.A8")


def test_solar_flare_is_not_binary(data_dir):
    with pytest.raises(DataError, match="'c-class' is not binary"):
        load_dataset(data_dir / "meka" / "solar_flare.arff")


@pytest.mark.parametrize("name", BENCHMARKS)
def test_the_catalogue_states_each_shape_and_checksum(data_dir, name):
    data = load_benchmark(name)
    assert (*data.features.shape, data.labels.shape[1]) == BENCHMARKS[name].shape
    assert not [note for note in data.notes if "differs" in note]
