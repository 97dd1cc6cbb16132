"""Two scripts' values as plain parts, and whether those agree.

The names load on first use, because ``unfold`` runs inside the port's process, which may never need pandas.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
