"""The clip options as Blender properties: on the scene for the panel, on operators for scripts."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, TypeVar

import bpy
from bpy import props
from bpy.types import Operator, PropertyGroup, Scene

from ...core.base.errors import warn_user
from ...core.base.options import (
    LANGUAGES,
    AnalysisOptions,
    ClipOptions,
    KeyOptions,
    LessonOptions,
    Options,
    OptionSpec,
)
from ..blender.properties import create_enum_items
from ..blender.stored_keys import SETTINGS_KEY

ClassT = TypeVar("ClassT", bound=type)

lesson_change_listeners: list[Callable[[str], None]] = []
"""Each is called with the name of a lesson option that was set in the panel."""

_AUTOMATIC = "auto"
_MAX_PROPERTY_VALUE = 1e9


def add_option_properties(
    *groups: type[Options],
    only: Collection[str] = (),
    on_change: Callable[[str], None] | None = None,
) -> Callable[[ClassT], ClassT]:
    """Return a class decorator that adds a property for each option, or for those in `only`."""

    def decorate(cls: ClassT) -> ClassT:
        for spec in (spec for group in groups for spec in group.get_specs()):
            if not only or spec.name in only:
                cls.__annotations__.setdefault(spec.name, _declare_property(spec, on_change))
        return cls

    return decorate


def _declare_property(spec: OptionSpec, on_change: Callable[[str], None] | None) -> Any:
    """Declare the property of `spec`, in which None is "auto", an empty string or 0."""
    # Without SKIP_SAVE an operator would reuse the values of its last call.
    keywords: Any = {"name": spec.label, "description": spec.help, "options": {"SKIP_SAVE"}}
    if on_change:
        keywords["update"] = lambda _owner, _context: on_change(spec.name)
    if spec.choices:
        automatic = {_AUTOMATIC: spec.unset} if spec.default is None else {}
        items = create_enum_items({**automatic, **spec.choices})
        return props.EnumProperty(items=items, default=str(spec.default or _AUTOMATIC), **keywords)
    if spec.kind is bool:
        return props.BoolProperty(default=spec.default, **keywords)
    if spec.kind in (int, float):
        low, high = spec.limits
        low = 0 if spec.default is None else max(low, -_MAX_PROPERTY_VALUE)
        declare: Any = props.IntProperty if spec.kind is int else props.FloatProperty
        limits = {"min": spec.kind(low), "max": spec.kind(min(high, _MAX_PROPERTY_VALUE))}
        return declare(default=spec.default or 0, **limits, **keywords)
    if spec.kind is Path:
        keywords["options"].add("PATH_SUPPORTS_BLEND_RELATIVE")
        keywords["subtype"] = "FILE_PATH"
    return props.StringProperty(default=spec.default or "", **keywords)


def _notify_lesson_change(name: str) -> None:
    for listener in lesson_change_listeners:
        listener(name)


@add_option_properties(LessonOptions, on_change=_notify_lesson_change)
@add_option_properties(AnalysisOptions, KeyOptions)
class ARTICULENS_PG_settings(PropertyGroup):
    """The panel's options."""

    use_words: props.BoolProperty(
        name="Use the Words",
        description="Show the next recording as its words should be said, not as it was spoken",
    )
    chart_language: props.EnumProperty(
        name="Language", items=create_enum_items(LANGUAGES), default="en"
    )


def get_settings(scene: Scene) -> Any:
    """Return the panel's options for `scene`."""
    return getattr(scene, SETTINGS_KEY)


def get_clip_options(
    scene: Scene, operator: Operator | None = None, use_words: bool = False
) -> ClipOptions:
    """Return the panel's options, overridden by the keywords of `operator`, which are explicit.

    The panel's text applies only with `use_words` or with its Use the Words switch on.
    """
    settings, keywords = get_settings(scene), get_operator_keywords(operator)
    excluded = () if use_words or settings.use_words else ("text", "text_file")
    values = read_option_values(settings)
    values = {name: value for name, value in values.items() if name not in excluded}
    # A keyword that stands for None, such as `compare=""`, overrides the panel too.
    return ClipOptions(**values | keywords).override(keywords)


def get_operator_keywords(operator: Operator | None) -> dict[str, Any]:
    """Return the clip options that the call of `operator` has set."""
    if operator is None:
        return {}
    keywords = {}
    for spec in ClipOptions.get_specs():
        if hasattr(operator, spec.name) and operator.properties.is_property_set(spec.name):
            value = getattr(operator, spec.name)
            # A keyword of 0 is a number, such as `start_frame=0`, and not None.
            keywords[spec.name] = value if spec.kind is int else _to_option_value(spec, value)
    return keywords


def warn_of_inapplicable_keywords(
    source: str | None, format_name: str, options: ClipOptions
) -> None:
    """Warn of each operator keyword that has no effect on `source` in that output format."""
    from ...core.batch.applicability import OptionContext, find_inapplicable_options

    requirements = find_inapplicable_options(OptionContext(source, format_name, options))
    for name, requirement in requirements.items():
        warn_user(
            "`{name}` was not used, since it applies only to {requirement}.",
            name=name,
            requirement=requirement,
        )


def read_option_values(group: PropertyGroup) -> dict[str, Any]:
    """Return the value of each clip option for which `group` has a property."""
    specs = (spec for spec in ClipOptions.get_specs() if hasattr(group, spec.name))
    return {spec.name: _to_option_value(spec, getattr(group, spec.name)) for spec in specs}


def _to_option_value(spec: OptionSpec, value: Any) -> Any:
    if spec.default is None and (not value or (spec.choices and value == _AUTOMATIC)):
        return None
    if spec.kind is float:
        # Blender's floats are single precision, which would put 0.1 outside a limit of 0.1.
        return round(value, 5)
    return bpy.path.abspath(value) if spec.kind is Path else value


CLASSES = (ARTICULENS_PG_settings,)


def register() -> None:
    """Add the panel's options to scenes."""
    setattr(Scene, SETTINGS_KEY, props.PointerProperty(type=ARTICULENS_PG_settings))


def unregister() -> None:
    """Remove the panel's options from scenes."""
    delattr(Scene, SETTINGS_KEY)
