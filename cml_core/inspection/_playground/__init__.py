"""The playground: mean field and IBLR, computed in the browser by the modules in web/."""

from cml_core.inspection._playground.handout import Playground
from cml_core.inspection._playground.real_rows import playground

__all__ = ["Playground", "playground"]
