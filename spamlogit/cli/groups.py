"""Lets a command take a whole group of options as one parameter.

typer knows only plain parameters. Here a group's fields are spread out for it, and gathered again.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any


class OptionGroup:
    """A dataclass whose fields are declared as typer's parameters are."""


def with_groups_spread(command: Callable[..., Any]) -> Callable[..., Any]:
    """An option that the command declares too, as for other help, keeps that declaration."""
    declared = inspect.signature(command).parameters
    groups = {
        name: each.annotation for name, each in declared.items() if _is_group(each.annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}
    own = {name: each for name, each in declared.items() if name not in groups}
    spread: dict[str, inspect.Parameter] = {}
    for name, each in declared.items():
        for option in fields[name].values() if name in groups else [each]:
            spread.setdefault(option.name, own.get(option.name, option))

    @functools.wraps(command)
    def gathering(**given: Any) -> Any:
        made = {name: groups[name](**{f: given[f] for f in fields[name]}) for name in groups}
        return command(**{name: given[name] for name in own}, **made)

    keywords = [each.replace(kind=each.KEYWORD_ONLY) for each in spread.values()]
    gathering.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    gathering.__annotations__ = {each.name: each.annotation for each in keywords}
    return gathering


def _is_group(annotation: object) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, OptionGroup)
