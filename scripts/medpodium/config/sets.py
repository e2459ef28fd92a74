"""`for_each`, which makes one line of a config stand for a set of methods."""

import math
import re
from collections.abc import Mapping
from itertools import product
from typing import Any

_KEY = "for_each"
_MOST_METHODS = 1000


def expand_sets(methods: Any) -> Any:
    """The methods by name, with one for each combination of a set's values."""
    if not isinstance(methods, dict):
        return methods
    expanded = {}
    for pattern, fields in methods.items():
        is_set = isinstance(fields, dict) and _KEY in fields
        for name, method in _members(pattern, fields) if is_set else [(pattern, fields)]:
            if name in expanded:
                raise ValueError(f"two methods are called '{name}'")
            expanded[name] = method
    return expanded


def _members(pattern: str, fields: dict[str, Any]) -> list[tuple[str, Any]]:
    choices = fields[_KEY]
    lists = choices.values() if isinstance(choices, dict) else []
    if not lists or not all(map(_is_list_of_words, lists)):
        raise ValueError(f"in '{pattern}', {_KEY} should look like {{encoder: [a, b]}}")
    if math.prod(map(len, lists)) > _MOST_METHODS:
        raise ValueError(f"'{pattern}' stands for more than {_MOST_METHODS:,} methods")
    rest = {key: value for key, value in fields.items() if key != _KEY}
    for variable in choices:
        if f"{{{variable}}}" not in pattern or _fill(rest, {variable: ""}) == rest:
            raise ValueError(f"'{pattern}' must use {{{variable}}} in its name and in a setting")
    combinations = (dict(zip(choices, values, strict=True)) for values in product(*lists))
    return [(_fill(pattern, each), _fill(rest, each)) for each in combinations]


def _is_list_of_words(given: Any) -> bool:
    return isinstance(given, list) and bool(given) and all(isinstance(w, str) for w in given)


def _fill(given: Any, values: Mapping[str, str]) -> Any:
    """Other braces stay, since commands have placeholders of their own."""
    if isinstance(given, dict):
        return {key: _fill(value, values) for key, value in given.items()}
    if isinstance(given, list):
        return [_fill(value, values) for value in given]
    if isinstance(given, str):
        return re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[0]), given)
    return given
