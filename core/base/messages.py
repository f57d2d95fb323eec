"""Text for users, kept as a template with arguments so that it can be translated."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self


class Message(str):
    """An English string that keeps its `template` and `arguments`.

    >>> message = Message("`{name}` must be at least 1, got {value}.", name="jobs", value=0)
    >>> message, message.translate_with(lambda _: "{name}: {value} < 1")
    ('`jobs` must be at least 1, got 0.', 'jobs: 0 < 1')
    """

    template: str
    arguments: dict[str, Any]

    def __new__(cls, template: str, /, **arguments: Any) -> Self:
        """Format `template` with `arguments`."""
        message = super().__new__(cls, template.format_map(arguments))
        message.template, message.arguments = template, arguments
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Message, self.template, **self.arguments), ()

    def translate_with(self, translate_template: Callable[[str], str]) -> str:
        """Return the translated text. An argument is translated only if it is a `Message`."""
        arguments = {
            name: value.translate_with(translate_template) if isinstance(value, Message) else value
            for name, value in self.arguments.items()
        }
        return translate_template(self.template).format_map(arguments)
