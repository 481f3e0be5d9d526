"""A comparison as a versioned JSON file. docs/comparing.md describes each field.

Every later release must read every earlier version. A field that an older reader may ignore needs no new
version; any other change does. Version 2 added tuning and users' estimators, whose scores a reader of
version 1 would take for a default method's. Version 3 added the split in time order, which an older reader
would take for a fold. The defaults of new fields say what an older file means.
"""

import json
import math
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from cml_core.errors import DataError
from cml_core.evaluation.comparison import Comparison
from cml_core.evaluation.metrics import METRICS
from cml_core.evaluation.parameter_text import plain_values
from cml_core.evaluation.protocols import Protocol
from cml_core.evaluation.records import Failure, FoldScores, MethodRun, SplitRecord, Study, run_key
from cml_core.evaluation.specs import MethodSpec
from cml_core.evaluation.tallies import LabelTally, shapes_for
from cml_core.files import read_up_to, write_atomically

FORMAT = "cml-explorer-comparison"
VERSION = 3
MAX_BYTES = 100 * 2**20


def save_comparison(comparison: Comparison, path: str | Path) -> None:
    """Write a comparison's settings and every split's scores to a JSON file.

    The file holds no rows of data and no model. An interruption leaves the old file at `path`, or the new.

    >>> import tempfile
    >>> from cml_core import compare, load_sample
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_comparison(compare(load_sample("hobbies"), ["prior"]), f"{folder}/saved.json")
    """
    write_atomically(path, to_json(comparison))


def load_comparison(path: str | Path) -> Comparison:
    """Open the file at `path`, from `save_comparison`, `--save` or the app.

    Nothing in it is imported or run. Pass the result to `compare(..., reuse=...)` to add to it. Raises
    `DataError` for a file that is missing, damaged or from a newer version.

    >>> import tempfile
    >>> from cml_core import compare, load_sample
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_comparison(compare(load_sample("hobbies"), ["prior"]), f"{folder}/saved.json")
    ...     len(load_comparison(f"{folder}/saved.json").scores())
    5
    """
    return from_json(read_up_to(path, MAX_BYTES), str(path))


def to_json(comparison: Comparison) -> str:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "environments": [dict(environment) for environment in comparison.environments],
        "protocol": comparison.protocol.settings(),
        "methods": [spec.record() for spec in comparison.contenders],
        "data_sets": [
            {name: getattr(study, name) for name in _DataSet.model_fields.keys() - {"results"}}
            | {"splits": [split._asdict() for split in study.splits]}
            | {"results": [_write(spec.name, comparison.run(study, spec)) for spec in comparison.contenders]}
            for study in comparison.studies
        ],
    }
    return json.dumps(document, separators=(",", ":"), sort_keys=True, allow_nan=False) + "\n"


def _write(method: str, run: MethodRun) -> dict[str, Any]:
    folds = [
        {
            "split": position,
            "scores": {key: value for key, value in fold.scores.items() if not math.isnan(value)},
            "left_out": dict(fold.left_out),
            "fit_seconds": round(fold.fit_seconds, 6),
            "predict_seconds": round(fold.predict_seconds, 6),
        }
        | {name: value for name in ("chosen", "note") if (value := getattr(fold, name))}
        for position, fold in sorted(run.folds.items())
    ]
    tally = run.tally and {name: counts.tolist() for name, counts in vars(run.tally).items()}
    failure = run.failure and run.failure._asdict()
    return {"method": method, "failure": failure, "folds": folds, "tally": tally, "numerics": run.numerics}


def from_json(content: bytes, name: str) -> Comparison:
    """Read a saved comparison.

    `name` is for messages. The content is only ever parsed as JSON, and every field is checked.
    """
    if len(content) > MAX_BYTES:
        raise DataError(f"{name} is larger than {MAX_BYTES // 2**20} MiB, the limit for a saved comparison.")
    try:
        # JSON can spell half of a surrogate pair, which could never be printed.
        document = json.loads(json.dumps(json.loads(content), ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise DataError(
            f"{name} is damaged, or is not a saved comparison: it is not JSON ({error})."
        ) from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise DataError(f"{name} is not a saved comparison. Those come from the Compare page or --save.")
    if isinstance(version := document.get("version"), int) and version > VERSION:
        raise DataError(
            f"{name} was saved by a newer CML Explorer, in format version {version}; this one reads up to "
            f"version {VERSION}. Upgrade cml-explorer to open it."
        )
    try:
        return _ComparisonFile.model_validate(document, strict=True).read()
    except RecursionError:
        raise DataError(f"{name} is damaged: a parameter is nested too deeply.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "its top level"
        cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
        raise DataError(f"{name} is damaged at {place}: {cause}.") from error


_Number = Annotated[float, Field(ge=0, le=2**53)]
_Count = Annotated[int, Field(ge=0, le=2**53)]
_Size = Annotated[int, Field(ge=1, le=2**53)]


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _distinct(values: list[Any]) -> bool:
    return len(set(values)) == len(values)


class _Method(BaseModel):
    name: str
    key: str
    params: dict[str, Any] = Field(alias="parameters")
    probabilistic: bool
    extension: bool
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    tune_for: str = MethodSpec.tune_for
    code_digest: str = ""


class _Split(BaseModel):
    repeat: _Count
    seed: _Count
    size: _Size | None = None
    train_rows: _Size
    test_rows: _Size
    digest: str
    not_scored: _Count = 0
    in_time_order: bool = False


class _Fold(BaseModel):
    split: _Count
    scores: dict[str, _Number | None]
    left_out: dict[str, _Count]
    fit_seconds: _Number
    predict_seconds: _Number
    chosen: dict[str, Any] = {}
    note: str | None = None

    def read(self) -> FoldScores:
        scores = {key: math.nan if (value := self.scores.get(key)) is None else value for key in METRICS}
        seconds = self.fit_seconds, self.predict_seconds
        return FoldScores(scores, self.left_out, *seconds, plain_values(self.chosen), self.note)


class _Failure(BaseModel):
    message: str
    label_limit: _Size | None = None


class _Tally(BaseModel):
    confusion: list[list[list[_Count]]]
    histogram: list[list[list[_Count]]]
    score_millionths: list[list[_Count]]


class _MethodResult(BaseModel):
    method: str
    folds: list[_Fold]
    tally: _Tally | None = None
    failure: _Failure | None = None
    numerics: _Count = 0

    def read(self) -> MethodRun:
        counts = {name: np.array(each, np.int64) for name, each in self.tally or ()}
        tally = LabelTally(**counts) if counts else None
        failure = Failure(**dict(self.failure)) if self.failure else None
        return MethodRun({fold.split: fold.read() for fold in self.folds}, tally, failure, self.numerics)


class _DataSet(BaseModel):
    name: str
    digest: str
    rows: _Count
    features: _Count
    text_columns: list[str]
    labels: list[str] = Field(min_length=1)
    splits: list[_Split] = Field(min_length=1)
    results: list[_MethodResult]
    unknown_cells: _Count = 0
    notes: list[str] = []
    date_column: str | None = None
    drifting_labels: list[str] = []

    @model_validator(mode="after")
    def _check(self) -> Self:
        shuffled = [split for split in self.splits if not split.in_time_order]
        _require(len({split.size is None for split in shuffled}) == 1, "only some splits have a size")
        for result in self.results:
            positions = [fold.split for fold in result.folds]
            is_known = _distinct(positions) and max(positions, default=0) < len(self.splits)
            _require(is_known, f"the folds of {result.method} do not match the splits")
            shapes = result.tally and {name: np.shape(counts) for name, counts in result.tally}
            is_whole = shapes in (None, shapes_for(len(self.labels)))
            _require(is_whole, f"the tally of {result.method} does not match the labels")
        return self

    def read(self) -> Study:
        return Study(
            name=self.name,
            digest=self.digest,
            rows=self.rows,
            features=self.features,
            text_columns=tuple(self.text_columns),
            labels=tuple(self.labels),
            splits=tuple(SplitRecord(**dict(split)) for split in self.splits),
            unknown_cells=self.unknown_cells,
            notes=tuple(self.notes),
            date_column=self.date_column,
            drifting_labels=tuple(self.drifting_labels),
        )


class _ComparisonFile(BaseModel):
    version: _Size
    environments: list[dict[str, str]]
    protocol: Protocol
    methods: list[_Method] = Field(min_length=1)
    data_sets: list[_DataSet] = Field(min_length=1)

    @field_validator("protocol", mode="plain")
    @classmethod
    def _protocol(cls, settings: Any) -> Protocol:
        _require(isinstance(settings, dict) and "kind" in settings, "it has no kind")
        try:
            return Protocol(**{key: settings[key] for key in vars(Protocol()) if key in settings})
        except TypeError as error:
            raise ValueError("a setting has the wrong type") from error

    @model_validator(mode="after")
    def _check(self) -> Self:
        for entries in (self._specs(), [data.read() for data in self.data_sets]):
            names = [each.name for each in entries]
            identities = [each.identity for each in entries]
            _require(_distinct(names) and _distinct(identities), "a method or a data set is there twice")
        for data in self.data_sets:
            is_same = [result.method for result in data.results] == [each.name for each in self.methods]
            _require(is_same, f"the results on {data.name} do not match the list of methods")
        return self

    def _specs(self) -> tuple[MethodSpec, ...]:
        return tuple(MethodSpec(**dict(method)) for method in self.methods)

    def read(self) -> Comparison:
        specs = self._specs()
        studies = tuple(data.read() for data in self.data_sets)
        runs = {
            run_key(self.protocol, study, spec): result.read()
            for study, data in zip(studies, self.data_sets, strict=True)
            for spec, result in zip(specs, data.results, strict=True)
        }
        return Comparison(self.protocol, studies, specs, runs, tuple(self.environments))
