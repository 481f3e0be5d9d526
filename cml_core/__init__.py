"""Multi-label classification, and how labels depend on each other.

`__init__.pyi` declares the public names, for type checkers and for this module alike. They load on
first use, so that the command line and the app can answer before scikit-learn is imported.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
