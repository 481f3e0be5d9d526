"""Results that explain data and fitted models, and show themselves in a notebook.

Each has `frame()`, `summary()` and `plot()`. `__init__.pyi` declares the public names.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
