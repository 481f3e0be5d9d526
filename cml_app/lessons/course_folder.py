"""A teacher's folder: its data files become samples, and its TOML files lessons."""

import os
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, create_model

from cml_app import navigation
from cml_app.lessons import course
from cml_app.lessons.lesson import Answer, Lesson, Step
from cml_app.session import datasets
from cml_core import load_dataset
from cml_core.data import Dataset, ReadOptions
from cml_core.errors import DataError, SettingError
from cml_core.io import SAMPLES, load_sample
from cml_core.wording import unknown

VERSION = 1
DATA_FILE = "data.toml"
_DATA_NAME = re.compile(r"(?![.~])(.+?)(?:\.(?:arff|csv|tsv|xlsx|libsvm|svm|zip|gz|bz2))+", re.IGNORECASE)

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Model = TypeVar("Model", bound=BaseModel)


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _StepTable(_Table):
    link: Text
    text: Text
    question: Text
    choices: list[Text] = []
    task: str = ""
    task_link: Text | None = None
    controls: list[Text] = []
    answer: Text
    why: str = ""


class _LessonFile(_Table):
    title: Text
    teaser: str = ""
    step: list[_StepTable] = Field(min_length=1)


_OPTIONS: dict[str, Any] = {one.name: (one.type, None) for one in fields(ReadOptions)}
_DataTable = create_model("_DataTable", __base__=_Table, file=(Text, ...), test=(Text, None), **_OPTIONS)


class _DataFile(_Table):
    data: dict[str, _DataTable]  # type: ignore[valid-type]


@dataclass(frozen=True)
class _Source:
    """A TOML file. A place in it is a path of keys, such as ("step", 0, "link")."""

    path: Path
    text: str

    def line(self, place: tuple[Any, ...]) -> int:
        """Find where the key stands, or else the heading of its table."""
        lines = self.text.split("\n")
        start = 0
        if len(place) > 1:
            is_step = isinstance(place[1], int)
            heading = r"\[\[\s*step\s*\]\]" if is_step else rf"\[data\.[\"']?{re.escape(place[1])}[\"']?\]"
            found = [n for n, line in enumerate(lines) if re.match(rf"\s*{heading}", line)]
            start = [*found[place[1] if is_step else 0 :], 0][0]
            place = place[2:]
        for n in range(start, len(lines) if place else 0):
            if re.match(rf"\s*\[*{re.escape(place[0])}\s*[=\].]", lines[n]):
                return n + 1
            if start and n > start and re.match(r"\s*\[(\[|data\.)", lines[n]):
                break
        return start + 1

    def where(self, *place: Any) -> str:
        step = f" (step {place[1] + 1})" if place[1:] and isinstance(place[1], int) else ""
        return f"{self.path.name}, line {self.line(place)}{step}"

    def mistake(self, message: str, *place: Any) -> SettingError:
        return SettingError(f"{self.where(*place)}: {message}")


def open_course(folder: Path) -> None:
    """Serve a folder's data and lessons. The first mistake in it raises a `SettingError` with its place."""
    if not folder.is_dir():
        raise SettingError(f"There is no course folder {folder}.")
    data = _add_data(folder.resolve())
    paths = sorted(path for path in folder.glob("[!.]*.toml") if path.name != DATA_FILE)
    lessons = [read_lesson(path, data) for path in paths]
    if not lessons and not data:
        raise SettingError(f"{folder} holds no lesson (.toml) and no data (.arff, .csv, .tsv or .xlsx).")
    course.add_lessons(lessons)


def read_lesson(path: Path, data: dict[str, Dataset]) -> Lesson:
    """Read a lesson's file. `data` is the course's own."""
    if path.stem in course.LESSONS:
        raise SettingError(f"{path.name}: the app has a lesson named {path.stem!r}. Rename the file.")
    source, lesson = _parse(path, _LessonFile)
    steps = (_step(source, number, step, data) for number, step in enumerate(lesson.step))
    return Lesson(path.stem, lesson.title, lesson.teaser, tuple(steps), is_teachers=True)


def _parse(path: Path, model: type[Model]) -> tuple[_Source, Model]:
    try:
        source = _Source(path, path.read_text(encoding="utf-8-sig"))
        content = tomllib.loads(source.text)
    except UnicodeDecodeError:
        raise SettingError(f"{path.name}: save this file as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingError(f"{path.name} is not valid TOML: {error}.") from None
    if (version := content.pop("version", None)) != VERSION:
        found = "has no version" if version is None else f"is of version {version!r}"
        raise source.mistake(f"this app reads `version = {VERSION}`, and the file {found}.", "version")
    try:
        return source, model.model_validate(content)
    except ValidationError as error:
        # A misspelt key is both unknown and missing, and the first says more.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    place = fault["loc"][:3]
    key = next(part for part in reversed(place) if isinstance(part, str))
    table: type[BaseModel] = model
    if len(place) == 3:
        table = _StepTable if place[0] == "step" else _DataTable
    messages = {
        "extra_forbidden": unknown("key", key, table.model_fields),
        "missing": f"`{key}` is missing.",
    }
    raise source.mistake(messages.get(fault["type"], f"`{key}`: {fault['msg'].lower()}."), *place)


def _step(source: _Source, number: int, step: _StepTable, data: dict[str, Dataset]) -> Step:
    def follow(key: str, link: str) -> tuple[str, dict[str, str]]:
        try:
            return _view(link, data)
        except ValueError as error:
            raise source.mistake(str(error), "step", number, key) from None

    page, settings = follow("link", step.link)
    task_page, after = follow("task_link", step.task_link or step.link)
    if task_page != page:
        raise source.mistake("`task_link` must open the same page as `link`.", "step", number, "task_link")
    if step.task_link and not step.task:
        raise source.mistake("`task_link` needs a `task` that says what to do.", "step", number, "task_link")
    if step.choices and step.answer not in step.choices:
        raise source.mistake(unknown("choice", step.answer, step.choices), "step", number, "answer")
    tried = {key: after.get(key) for key in settings | after if settings.get(key) != after.get(key)}
    answer = Answer(step.answer, step.why) if step.choices else Answer("", f"{step.answer}\n\n{step.why}")
    parts = (step.text, step.question, tuple(step.choices), step.task, tried)
    return Step(page, settings, *parts, lambda: answer, tuple(step.controls), source.where("step", number))


def _view(link: str, data: dict[str, Dataset]) -> tuple[str, dict[str, str]]:
    """Read the page and the settings of an address, which may be whole as copied from the browser."""
    address = urlsplit(link)
    page = address.path.rstrip("/").rpartition("/")[2] or "start"
    settings = dict(parse_qsl(address.query))
    if page not in navigation.PAGES:
        raise SettingError(unknown("page", page, navigation.PAGES))
    name = settings.get("data", datasets.SANDBOX)
    if name not in (sources := [*data, *SAMPLES, datasets.SANDBOX]):
        raise SettingError(unknown("data set", name, sources))
    if name != datasets.SANDBOX and (named := [settings[key] for key in ("a", "b") if key in settings]):
        labels = list((data.get(name) or load_sample(name)).labels.columns)
        if wrong := [label for label in named if label not in labels]:
            raise SettingError(f"in {name}, {unknown('label', wrong[0], labels)}")
    return page, {key: value for key, value in settings.items() if key not in ("lesson", "step")}


def _add_data(folder: Path) -> dict[str, Dataset]:
    """Serve the data sets that data.toml describes, and then the other files."""
    found = {}
    used = set()
    if (folder / DATA_FILE).exists():
        source, described = _parse(folder / DATA_FILE, _DataFile)
        for name, options in described.model_dump(exclude_unset=True)["data"].items():
            files = {
                key: options[key] for key in ("file", "test", "labels") if isinstance(options.get(key), str)
            }
            files = {
                key: file for key, file in files.items() if key != "labels" or os.path.isfile(folder / file)
            }
            used |= set(files.values())
            try:
                found[name] = _add_sample(folder, name, options, files)
            except (DataError, SettingError) as error:
                raise source.mistake(str(error), "data", name) from None
    for path in sorted(folder.iterdir()):
        if (match := _DATA_NAME.fullmatch(path.name)) and path.name not in used:
            try:
                found[match[1]] = _add_sample(folder, match[1], {"file": path.name}, ["file"])
            except (DataError, SettingError) as error:
                raise SettingError(
                    f"{path.name}: {str(error).removeprefix(f'{path.name}: ')}\n"
                    f"In a course, a file's name and reading options go in {DATA_FILE}, such as:\n\n"
                    f'version = {VERSION}\n[data.NAME]\nfile = "{path.name}"\nlabels = "last:3"'
                ) from None
    return found


def _add_sample(folder: Path, name: str, options: dict[str, Any], files: Iterable[str]) -> Dataset:
    """Serve one data set. `files` are the options that name a file in the folder."""
    located = options | {key: folder / options[key] for key in files}
    data = load_dataset(located.pop("file"), **located)
    listed = "".join(f", {key}={value!r}" for key, value in options.items() if key != "file")
    code = f"from cml_core import load_dataset\n\ndata = load_dataset({options['file']!r}{listed})"
    data = replace(data, name=name)
    datasets.add_sample(name, data, code)
    return data
