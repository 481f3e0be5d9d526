"""Downloads, from a server on loopback."""

import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import pytest

from cml_core import DataError, SettingError
from cml_core.io import BENCHMARKS, benchmarks, load_benchmark
from cml_core.io.benchmarks import is_available
from tests.data.helpers import xml

HEADER = b"@relation r\n@attribute x numeric\n@attribute y {0,1}\n@data\n"
FILES = {"toy-train.arff": HEADER + b"1,0\n2,1\n", "toy-test.arff": HEADER + b"3,1\n", "toy.xml": xml("y")}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    folder, requests = tmp_path / "served" / "toys", []
    folder.mkdir(parents=True)
    for name, content in FILES.items():
        (folder / name).write_bytes(content)

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    server = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder.parent))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def stop():
        server.shutdown()
        server.server_close()

    digests = {name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()}
    monkeypatch.setitem(BENCHMARKS, "toy", benchmarks.Benchmark("Toys", "nobody", (3, 1, 1), "toys", digests))
    monkeypatch.setattr(benchmarks, "ADDRESS", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("CML_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("CML_DATA_DIR", raising=False)
    yield SimpleNamespace(folder=folder, requests=requests, stop=stop, cache=tmp_path / "cache" / "toys")
    stop()


def test_nothing_is_downloaded_unasked(mirror):
    with pytest.raises(DataError, match=r"not on this computer.*download=True.*CML_DATA_DIR"):
        load_benchmark("toy")
    assert not mirror.requests


def test_a_download_is_cached_and_its_halves_are_joined(mirror):
    assert not is_available("toy")
    data = load_benchmark("toy", download=True)
    assert (data.features["x"].tolist(), data.test) == ([1, 2, 3], None)
    assert load_benchmark("toy").digest == data.digest
    assert sorted(mirror.requests) == sorted(f"/toys/{name}" for name in FILES)


def test_a_damaged_cache_is_not_used(mirror):
    load_benchmark("toy", download=True)
    (mirror.cache / "toy-test.arff").write_bytes(HEADER + b"9,0\n")
    assert not is_available("toy")
    assert load_benchmark("toy", download=True).features["x"].tolist() == [1, 2, 3]


def test_a_wrong_checksum_is_refused_and_not_kept(mirror):
    (mirror.folder / "toy-train.arff").write_bytes(HEADER + b"9,0\n")
    with pytest.raises(DataError, match="SHA-256"):
        load_benchmark("toy", download=True)
    assert not list(mirror.cache.iterdir())


def test_a_file_that_the_server_lacks(mirror):
    (mirror.folder / "toy.xml").unlink()
    with pytest.raises(DataError, match="answered 404"):
        load_benchmark("toy", download=True)


def test_offline_it_says_how_to_supply_the_files(mirror):
    mirror.stop()
    with pytest.raises(
        DataError, match=r"offline.*toy-train\.arff and toy-test\.arff and toy\.xml.*CML_DATA_DIR"
    ):
        load_benchmark("toy", download=True)


@pytest.mark.parametrize("flat", [False, True])
def test_the_users_folder_comes_first(mirror, monkeypatch, flat):
    monkeypatch.setenv("CML_DATA_DIR", str(mirror.folder if flat else mirror.folder.parent))
    (mirror.folder / "toy-test.arff").write_bytes(HEADER + b"9,0\n")
    data = load_benchmark("toy", download=True)
    assert data.features["x"].tolist() == [1, 2, 9]
    assert "toy-test.arff differs" in data.notes[-1]
    assert not mirror.requests


def test_an_unknown_benchmark():
    with pytest.raises(SettingError, match="emotions, scene"):
        load_benchmark("emotion")
