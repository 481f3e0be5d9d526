"""The one import rule that import-linter cannot state."""

import ast
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGES = [path.parent.name for path in ROOT.glob("cml_core/*/__init__.py")]


def unexported(source):
    """List what `source` takes from the core other than a package's exports or a top-level module's names."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names if each.name.startswith("cml_core."))
        elif isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "cml_core":
            module = import_module(node.module)
            is_package = hasattr(module, "__path__")
            exported = [*getattr(module, "__all__", ()), *(PACKAGES if node.module == "cml_core" else ())]
            is_private = node.module.count(".") > 1 or "._" in node.module
            for each in node.names:
                is_exported = each.name in exported if is_package else each.name[0] != "_"
                if is_private or not is_exported:
                    yield f"{node.module}.{each.name}"


def test_the_app_imports_only_what_the_core_exports():
    files = [*ROOT.glob("cml_app/**/*.py"), *ROOT.glob("pages/*.py")]
    assert not [(path.name, name) for path in files for name in unexported(path.read_text(encoding="utf-8"))]


def test_the_rule_finds_each_way_round_it():
    ways = [
        "import cml_core.data.frames",
        "from cml_core.data import frames",
        "from cml_core.data.dataset import Dataset",
        "def f():\n    from cml_core.inspection._pairs import excess",
    ]
    assert all(list(unexported(way)) for way in ways)
    assert not list(unexported("from cml_core.data import Dataset\nfrom cml_core.errors import DataError"))
