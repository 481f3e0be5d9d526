"""The public benchmarks: from the user's folder, from the cache, or downloaded on request."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pooch

from cml_core.data.dataset import Dataset
from cml_core.errors import DataError, SettingError
from cml_core.io.files import read_file
from cml_core.io.loading import load_uploads

ADDRESS = (
    "https://raw.githubusercontent.com/tsoumakas/mulan/"
    "43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label/"
)


class Benchmark(NamedTuple):
    summary: str
    credit: str
    shape: tuple[int, int, int]
    """Rows, features and labels."""
    folder: str
    files: dict[str, str]
    """Each file's SHA-256. Where there are two ARFF files, the second's rows follow the first's."""


BENCHMARKS = {
    "emotions": Benchmark(
        "Songs and the moods they evoke",
        "Trohidis, Tsoumakas, Kalliris and Vlahavas (2008)",
        (593, 72, 6),
        "emotions",
        {
            "emotions.arff": "6f2f790047073d1293ac0872c0d55f2dc98b6177802fc96c6b66b309dfee1e4b",
            "emotions.xml": "dbce8e6ccbbb2fcbfd9e9edbb230d7ed12692c6e13f59fdbc0161fa9b6cf2dc0",
        },
    ),
    "scene": Benchmark(
        "Photographs and the scenery in them",
        "Boutell and others (2004)",
        (2407, 294, 6),
        "scene",
        {
            "scene-train.arff": "b53ba93bdf412de922e3960389bcee24744fa3e872ce610511fc1d750888b64d",
            "scene-test.arff": "ea38d20296b3ff7e220f477a3b802a9bcb2d768881fe6ee163efbc97ea527a42",
            "scene.xml": "55d8b247b949ad5c52e5a73d8c6775ec6e5469ce9682465b45b333b68ee4bcc5",
        },
    ),
    "yeast": Benchmark(
        "Yeast genes and their functional classes",
        "Elisseeff and Weston (2001)",
        (2417, 103, 14),
        "yeast",
        {
            "yeast.arff": "55c07a3b6ff885ae338fb6987a1d57f55572b29809922c2822c4885c61230dd7",
            "yeast.xml": "c3056cc26444b5158b1588d1b73bec9c45429e10f0957ad085903423cb81f247",
        },
    ),
    "medical": Benchmark(
        "Clinical notes and their diagnosis codes",
        "Pestian and others (2007)",
        (978, 1449, 45),
        "medical",
        {
            "medical.arff": "ad0630a9a409ed0023c3bb56a0be7610b635c1ca185c6035e3b198b01167aac4",
            "medical.xml": "51fa9d5c09e48caff3f0a0c75db1c9aa85944f8e35451f3ad8bd56fc422286ce",
        },
    ),
    "enron": Benchmark(
        "Emails and their topics",
        "the UC Berkeley Enron Email Analysis Project",
        (1702, 1001, 53),
        "enron",
        {
            "enron.arff": "d0889ef0576d4e7b5ec0df3b3e4760e476ac11a6e7d7ddeee4c4a34470dedf97",
            "enron.xml": "ed40c92d7f613eed51714912cab10dddc4ce456262137d8fef230d44c7f4457b",
        },
    ),
    "genbase": Benchmark(
        "Proteins and their families",
        "Diplaris and others (2005)",
        (662, 1186, 27),
        "genbase",
        {
            "genbase.arff": "cb23052a49191e36e9a59cd661e97d79bed2e3f2583030a206692b57bf1e3671",
            "genbase.xml": "198e8a1d7070e9603119e02e626cedc589db7577339b307b06f5192047b69eb9",
        },
    ),
    "flags": Benchmark(
        "Countries and the colours of their flags",
        "the UCI repository; Gonçalves, Plastino and Freitas (2013)",
        (194, 19, 7),
        "flags",
        {
            "flags.arff": "d3ed8b5683f1b27e68069aad2c29388bb57d4caa5041b559e646cc3854a0cd1e",
            "flags.xml": "7c9ed21a91b716b91f811323e20ee5a260ea2da62a5edcfeb1b91ec855a48f17",
        },
    ),
    "bibtex": Benchmark(
        "Bibliography entries and their tags",
        "Katakis, Tsoumakas and Vlahavas (2008)",
        (7395, 1836, 159),
        "bibtex",
        {
            "bibtex.arff": "a282a6d1fb3cdaf39bde3f81cd4e6079850a7a538a6bc44f8b4ed95dfe1e5014",
            "bibtex.xml": "08fe20013c1e75dcf1888c185f5187c95e76495b8518ce289b4d3afce38d1232",
        },
    ),
    "tmc2007-500": Benchmark(
        "Aviation safety reports and the problems in them",
        "Srivastava and Zane-Ulman (2005)",
        (28596, 500, 22),
        "tmc2007",
        {
            "tmc2007-500.arff": "3ea7e95dd80a78a3e7d521d77c3371bfef888da1d364b5a3bb71c7222ad7f013",
            "tmc2007-500.xml": "cb6a67c8ae72fd9b47d89f77aa5b7f6cafb4ba9c20b1124c65a95a3f2caec38d",
        },
    ),
}


_TIMEOUT_SECONDS = 20


def load_benchmark(name: str, *, download: bool = False) -> Dataset:
    """Load one of `BENCHMARKS`, from the folder in `CML_DATA_DIR` or from an earlier download.

    Args:
        name: Such as "emotions" or "enron".
        download: Failing those, fetch it from MULAN's repository, check its SHA-256 and cache it.

    >>> load_benchmark("emotions", download=True)  # doctest: +SKIP
    Dataset('emotions': 593 rows, 72 features, 6 labels)
    """
    if name not in BENCHMARKS:
        raise SettingError(f"There is no benchmark {name!r}. Choose from {', '.join(BENCHMARKS)}.")
    benchmark = BENCHMARKS[name]
    folder = _supplied(benchmark) or _cached(benchmark)
    if folder is None and not download:
        raise DataError(
            f"The benchmark {name} is not on this computer. Download it (--download; in Python, "
            f"download=True), or {_how_to_supply(benchmark)}"
        )
    folder = folder or _download(name, benchmark)
    files = {file: read_file(folder / file).content for file in benchmark.files}
    data = load_uploads(files).joined()
    changed = [
        f"{file} differs from MULAN's copy, so results may differ from published ones."
        for file, content in files.items()
        if hashlib.sha256(content).hexdigest() != benchmark.files[file]
    ]
    description = f"{benchmark.summary}. From MULAN's collection; collected by {benchmark.credit}."
    return replace(data, name=name, description=description, notes=(*data.notes, *changed))


def is_available(name: str) -> bool:
    """Say whether the benchmark loads without a download."""
    return (_supplied(BENCHMARKS[name]) or _cached(BENCHMARKS[name])) is not None


def _supplied(benchmark: Benchmark) -> Path | None:
    if root := os.environ.get("CML_DATA_DIR"):
        for folder in (Path(root).expanduser() / benchmark.folder, Path(root).expanduser()):
            if all((folder / file).is_file() for file in benchmark.files):
                return folder
    return None


def _cache_folder(benchmark: Benchmark) -> Path:
    return Path(os.environ.get("CML_CACHE_DIR") or pooch.os_cache("cml-explorer")) / benchmark.folder


def _cached(benchmark: Benchmark) -> Path | None:
    folder = _cache_folder(benchmark)
    intact = all(
        (folder / file).is_file() and pooch.file_hash(str(folder / file)) == digest
        for file, digest in benchmark.files.items()
    )
    return folder if intact else None


def _download(name: str, benchmark: Benchmark) -> Path:
    folder = _cache_folder(benchmark)
    for file, digest in benchmark.files.items():
        try:
            pooch.retrieve(
                f"{ADDRESS}{benchmark.folder}/{file}",
                known_hash=f"sha256:{digest}",
                fname=file,
                path=folder,
                downloader=pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS),
            )
        except (OSError, ValueError) as error:
            raise DataError(
                f"The benchmark {name} could not be downloaded: {_cause(error, file)}. Try again, or "
                f"{_how_to_supply(benchmark)}"
            ) from None
    return folder


def _cause(error: Exception, file: str) -> str:
    if not isinstance(error, OSError):
        return f"what arrived for {file} fails its SHA-256 check and was discarded"
    if not hasattr(error, "response"):  # only network errors have one
        return f"the cache cannot be written ({error.strerror or error}; CML_CACHE_DIR sets another folder)"
    if error.response is None:
        return "the server cannot be reached, so this computer may be offline"
    return f"the server answered {error.response.status_code} for {file}"


def _how_to_supply(benchmark: Benchmark) -> str:
    return (
        f"put {' and '.join(benchmark.files)} in a folder and set CML_DATA_DIR to it. They are in "
        f"data/multi-label/{benchmark.folder} of MULAN's repository, github.com/tsoumakas/mulan."
    )
