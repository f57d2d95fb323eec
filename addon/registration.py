"""Registration of the add-on.

Every module in `ui` is discovered automatically. A module may define `CLASSES`, and `register` and
`unregister` for anything else. These modules import numpy lazily, so that enabling is fast.
"""

import atexit
import pkgutil
from importlib import import_module
from types import ModuleType

import bpy

from . import ui
from .blender import translation

# Sub-panels need their parent panels, which need the settings.
_FIRST_MODULES = ["settings", "panel"]


def import_ui_modules() -> list[ModuleType]:
    """Import the modules of `ui`, and return them in registration order."""
    names = _FIRST_MODULES + [module.name for module in pkgutil.iter_modules(ui.__path__)]
    return [import_module(f".{name}", ui.__name__) for name in dict.fromkeys(names)]


def register() -> None:
    """Register the classes, properties, handlers and translations."""
    for module in import_ui_modules():
        for cls in getattr(module, "CLASSES", ()):
            bpy.utils.register_class(cls)
        if hasattr(module, "register"):
            module.register()
    translation.register()
    # bpy 4.5 hangs at exit while an operator is still registered.
    atexit.register(unregister)


def unregister() -> None:
    """Undo `register`. Do nothing if the add-on is not registered."""
    atexit.unregister(unregister)
    if not hasattr(bpy.types, "ARTICULENS_PT_main"):
        return
    translation.unregister()
    for module in reversed(import_ui_modules()):
        if hasattr(module, "unregister"):
            module.unregister()
        for cls in reversed(getattr(module, "CLASSES", ())):
            bpy.utils.unregister_class(cls)
