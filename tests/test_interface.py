"""The declared interface is whole, documented, typed and light to import."""

import inspect
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest

import cml_core
from cml_core import inspection

DECLARED = {
    f"{module.__name__}.{name}": (module, name)
    for module in (cml_core, inspection)
    for name in module.__all__
}
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in Path(__file__).parents[1].glob("docs/*.md"))


@pytest.mark.parametrize("path", DECLARED)
def test_a_public_name_is_documented(path):
    module, name = DECLARED[path]
    value = getattr(module, name)
    assert name in MANUAL
    if inspect.isfunction(value) or (inspect.isclass(value) and not issubclass(value, Exception)):
        assert ">>>" in value.__doc__, "its docstring has no example"
    if inspect.isfunction(value):
        assert not [each for each in inspect.signature(value).parameters if each not in value.__doc__]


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
