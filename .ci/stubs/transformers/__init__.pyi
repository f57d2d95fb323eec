# The real package re-exports thousands of modules, which doubles pyright's run time.
from typing import Any

def __getattr__(name: str) -> Any: ...
