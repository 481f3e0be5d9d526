"""What a user keeps: their sources with their edits, and the workspace file in all its versions."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
