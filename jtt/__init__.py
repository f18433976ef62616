"""Turn-taking models for two-party conversation.

The public names are listed in `__init__.pyi`. Each loads on first use, so importing jtt does not load JAX.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
