"""The playground: mean field and IBLR, computed in the browser by the modules in web/."""

from cml_core.inspection._playground.examples import PlaygroundExample, telling_labels
from cml_core.inspection._playground.handout import Playground
from cml_core.inspection._playground.plane import Plane
from cml_core.inspection._playground.real_rows import playground, rows_playground, telling_rows

__all__ = [
    "Plane",
    "Playground",
    "PlaygroundExample",
    "playground",
    "rows_playground",
    "telling_labels",
    "telling_rows",
]
