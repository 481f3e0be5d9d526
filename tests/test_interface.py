"""The declared interface is whole, documented, typed and light to import."""

import doctest
import inspect
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest

import cml_core
from cml_core import inspection
from cml_core.result import Result

MANUAL = "\n".join(
    page.read_text(encoding="utf-8") for page in Path(__file__).parents[1].glob("docs/**/*.md")
)
CODE = " ".join(re.findall(r"```.*?```|`[^`]+`", MANUAL, re.DOTALL))
PROMISED = dict.fromkeys(cml_core.__all__, cml_core) | {
    name: inspection for name in inspection.__all__ if re.search(rf"(`|inspection\.){name}\(", CODE)
}


def words(text):
    return set(re.findall(r"\w+", text))


def test_the_manual_shows_every_top_level_name_and_no_result_that_is_gone():
    assert set(cml_core.__all__) <= words(CODE)
    assert set(re.findall(r"\binspection\.(\w+)\(", CODE)) <= set(inspection.__all__)
    assert all(hasattr(inspection, name) for name in inspection.__all__)


@pytest.mark.parametrize("name", PROMISED)
def test_a_promised_name_has_an_example_and_explains_its_parameters(name):
    value = getattr(PROMISED[name], name)
    if inspect.isfunction(value) or (inspect.isclass(value) and not issubclass(value, Exception)):
        assert doctest.DocTestParser().get_examples(value.__doc__)
    if inspect.isfunction(value):
        explanation = value.__doc__.partition(">>>")[0]
        assert set(inspect.signature(value).parameters) <= words(explanation)


def test_every_result_is_a_frozen_dataclass_that_shows_itself():
    for name in inspection.__all__:
        getattr(inspection, name)
    results = Result.__subclasses__()
    assert {"Comparison", "Influence", "View"} <= {each.__name__ for each in results}
    for each in results:
        assert each.__dataclass_params__.frozen and not each.__dataclass_params__.eq, each
        assert each.__repr__ is Result.__repr__, each


def test_mypy_knows_the_names_and_rejects_others(tmp_path):
    program = tmp_path / "program.py"
    lines = [
        "import cml_core",
        "cml_core.make_model(3)",
        "cml_core.nonesuch",
        "cml_core.inspection.nonesuch",
    ]
    program.write_text("\n".join([*lines, "cml_core.inspection.label_sets, cml_core.__version__"]))
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", str(program)]
    report = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True).stdout
    assert re.findall(r"program.py:(\d+): error", report) == ["2", "3", "4"], report


def test_importing_the_package_loads_no_heavy_library():
    program = "import sys, cml_core; print(cml_core.__version__, {'pandas', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == [
        metadata.version("cml-explorer"),
        "set()",
    ]
