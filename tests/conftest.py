import os
import tempfile
from pathlib import Path

# Tests run two at a time, so more threads in each would only compete.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

# No test may touch the work that the developer keeps with the app.
_projects = tempfile.TemporaryDirectory()
os.environ["CML_PROJECTS_DIR"] = _projects.name

import pytest  # noqa: E402


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public benchmarks; tests that need it are skipped without it."""
    if not os.environ.get("CML_DATA_DIR"):
        pytest.skip("CML_DATA_DIR is not set")
    return Path(os.environ["CML_DATA_DIR"])
