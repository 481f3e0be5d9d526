"""From dropped files to the current data. Nothing changes until a file has been read in full."""

from dataclasses import dataclass, field, replace

import streamlit as st

from cml_app.runtime import waiting
from cml_app.session import datasets
from cml_app.ui.file_drop import file_drop
from cml_app.ui.text import bold, literal
from cml_core._text import count, listing
from cml_core.data import load_uploads
from cml_core.data._readers.files import open_files
from cml_core.data.loading import LabelSurvey, survey_uploads
from cml_core.errors import DataError

_HELP = (
    "ARFF with MULAN's XML file or MEKA's -C; CSV, TSV or XLSX; also packed as .gz, .bz2 or .zip. "
    "Files named NAME-train and NAME-test are taken as a training and a test file."
)
_WAYS = _COLUMNS, _FIRST, _LAST, _TAGS = (
    "These columns",
    "The first few",
    "The last few",
    "One column of tags",
)


@dataclass(frozen=True)
class _Request:
    """The arguments of `load_uploads`."""

    files: dict[str, bytes] = field(default_factory=dict)
    labels: list[str] | str | None = None
    tags: str | None = None
    test: dict[str, bytes] | None = None

    def code(self) -> str:
        """The same from Python, for someone who has the files in their folder."""
        data_names = sorted(name for name in self.files if not _is_xml(name))
        xml = next(filter(_is_xml, self.files), None) if self.tags is None else None
        if len(data_names) > 1:
            file_set = open_files(self.files, want_xml=False)
            data_names = [file.name for file in (file_set.data, file_set.test) if file]
        test = next(iter(self.test or data_names[1:]), None)
        options = {"labels": self.labels or xml, "tags": self.tags, "test": test}
        arguments = "".join(f", {name}={value!r}" for name, value in options.items() if value)
        return f"from cml_core import load_dataset\n\ndata = load_dataset({data_names[0]!r}{arguments})"


@dataclass
class _Desk:
    """Only the latest files are kept, so that their labels can be chosen again."""

    pending: _Request = field(default_factory=_Request)
    survey: LabelSurvey | None = None
    loaded: _Request | None = None
    loaded_name: str | None = None
    failure: str | None = None
    surveys: int = 0


def _desk() -> _Desk:
    return st.session_state.setdefault("_upload-desk", _Desk())


def _is_xml(name: str) -> bool:
    return name.lower().endswith(".xml")


def uploader() -> None:
    desk = _desk()
    dropped = file_drop("Upload a data file, with its XML if it has one", key="upload", help=_HELP)
    if not dropped:
        return
    earlier, desk.failure = desk.pending.files, None
    # An XML file and its data may arrive one after the other, in either order.
    if all(map(_is_xml, dropped)):
        dropped = {name: content for name, content in earlier.items() if not _is_xml(name)} | dropped
    elif all(map(_is_xml, earlier)) and not any(map(_is_xml, dropped)):
        dropped = earlier | dropped
    if all(map(_is_xml, dropped)):
        desk.pending, desk.survey = _Request(dropped), None
        return
    try:
        if open_files(dropped, want_xml=True).xml:
            _load(_Request(dropped))
        else:
            _ask(_Request(dropped))
    except DataError as error:
        desk.pending, desk.survey, desk.failure = _Request(), None, str(error)


def _ask(request: _Request) -> None:
    desk = _desk()
    with waiting.turn("Reading"), st.spinner("Reading…"):
        desk.survey = survey_uploads(request.files)
    desk.pending, desk.surveys = request, desk.surveys + 1


def _load(request: _Request) -> None:
    with waiting.turn("Reading"), st.spinner("Reading…"):
        data = load_uploads(request.files, labels=request.labels, tags=request.tags, test=request.test)
    datasets.use_upload(data, code=request.code())
    desk = _desk()
    desk.pending, desk.survey, desk.failure = _Request(), None, None
    desk.loaded, desk.loaded_name = request, data.name


def _forget() -> None:
    desk = _desk()
    desk.pending, desk.survey, desk.failure = _Request(), None, None


def report() -> None:
    """What the last upload still needs: a confirmation, its data file, or mending."""
    desk = _desk()
    if desk.survey:
        _confirmation(desk.pending, desk.survey)
    elif desk.pending.files:
        names = listing([bold(name) for name in desk.pending.files])
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.info(f"{names} names the labels. Now upload its data file.", icon=":material/info:")
            st.button("Cancel", key="cancel-upload", on_click=_forget)
    if desk.failure:
        st.error(
            f"{literal(desk.failure)}\n\nThe current data and results are unchanged.", icon=":material/error:"
        )
        desk.failure = None


def _prefers_tags(survey: LabelSurvey) -> bool:
    return survey.origin == "guess" and survey.tags is not None and len(survey.labels) < 2


def _question(request: _Request, survey: LabelSurvey) -> str:
    names = listing([bold(name) for name in request.files if not _is_xml(name)])
    found = count(len(survey.labels), "column")
    if survey.origin == "xml":
        return f"The XML file names {found} of {names} as labels."
    if survey.origin == "count":
        return (
            f"Are these the labels of {names}? Its MEKA option `-C` points at {found}, but `-C` can be out "
            "of date. If the data came with an XML file, upload that too."
        )
    unknown = f"Nothing in {names} says which columns are the labels."
    if _prefers_tags(survey):
        return f"{unknown} {bold(survey.tags)} looks like a list of tags."
    if survey.labels:
        return f"{unknown} The likely ones are filled in below: please check them."
    return f"{unknown} Choose them below, or upload its XML file."


def _confirmation(request: _Request, survey: LabelSurvey) -> None:
    key = f"confirm-{_desk().surveys}"
    with st.container(border=True, key="confirmation"):
        st.markdown(_question(request, survey))
        way = st.segmented_control(
            "The labels are",
            _WAYS,
            default=_TAGS if _prefers_tags(survey) else _COLUMNS,
            required=True,
            key=f"{key}-way",
        )
        request = _choice(replace(request, labels=None, tags=None), survey, way, key)
        with st.container(horizontal=True, vertical_alignment="center"):
            confirmed = st.button(
                "Use these labels",
                type="primary",
                key="confirm",
                disabled=not (request.labels or request.tags),
            )
            st.button("Cancel", key="cancel-upload", on_click=_forget)
            st.caption(f"Until then, the app goes on showing {bold(datasets.dataset().name)}.")
    if confirmed:
        _try(request)


def _choice(request: _Request, survey: LabelSurvey, way: str | None, key: str) -> _Request:
    if way == _COLUMNS:
        options = list(dict.fromkeys([*survey.binary_columns, *survey.labels]))
        labels = st.multiselect(
            "Label columns",
            options,
            survey.labels,
            key=f"{key}-columns",
            placeholder="Columns with two values",
        )
        return replace(request, labels=labels)
    if way == _TAGS:
        place = survey.text_columns.index(survey.tags) if survey.tags in survey.text_columns else None
        return replace(
            request,
            tags=st.selectbox("Column of tags", survey.text_columns, place, key=f"{key}-tags", width=400),
        )
    number = st.number_input("How many", 1, None, max(len(survey.labels), 1), key=f"{key}-count", width=200)
    return replace(request, labels=f"{'first' if way == _FIRST else 'last'}:{number}")


def _try(request: _Request, *, ask: bool = False) -> None:
    try:
        (_ask if ask else _load)(request)
    except DataError as error:
        _desk().failure = str(error)
    else:
        st.rerun()


def file_options() -> None:
    """For the latest upload, while it is the current data."""
    desk = _desk()
    if not (desk.loaded and datasets.is_upload() and datasets.dataset().name == desk.loaded_name):
        return
    st.divider()
    if st.button("Choose other label columns", key="choose-again"):
        _try(desk.loaded, ask=True)
    help = "Its columns are matched by name. Models are then tested on it, and not on held-out rows."
    if dropped := file_drop("Add a separate test file", key="test-file", help=help):
        _try(replace(desk.loaded, test=dropped))
