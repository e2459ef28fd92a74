"""Building blocks of the models that users fill in through YAML."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from medpodium.io.errors import suggestion


class Settings(BaseModel):
    """Refuses a key that it does not know, and offers the nearest one."""

    model_config = ConfigDict(
        frozen=True, coerce_numbers_to_str=True, use_attribute_docstrings=True, extra="forbid"
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, given: Any) -> Any:
        if isinstance(given, dict):
            for key in given:
                require_choice("key", str(key), cls.model_fields)
        return given


def require_choice(what: str, word: str, choices: Iterable[str]) -> None:
    choices = list(choices)
    if word not in choices:
        raise ValueError(f"unknown {what} '{word}'. {suggestion(word, choices)}")


# Lets users write `dice` for `[dice]`.
ONE_OR_MANY = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
