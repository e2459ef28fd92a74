"""Building blocks of the models that users fill in through YAML."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.fields import FieldInfo

from medpodium.io.errors import suggestion

MOST_METHODS = 200  # that one task can rank, each run counting as one
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class Settings(BaseModel):
    """Refuses a key that it does not know, and offers the nearest one."""

    model_config = ConfigDict(
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        extra="forbid",
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        fields = keys_of(cls)
        for key in given:
            require_choice("key", str(key), fields)
        return {
            key: spelt_as(value, fixed_words(fields[key].annotation))
            for key, value in given.items()
        }


def keys_of(*models: type[BaseModel]) -> dict[str, FieldInfo]:
    """The fields of any of these models, by the keys that users write."""
    return {
        field.alias or name: field for model in models for name, field in model.model_fields.items()
    }


def fixed_words(annotation: object) -> list[str]:
    """The fixed words that a type allows."""
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [word for part in get_args(annotation) for word in fixed_words(part)]


def spelt_as(given: Any, words: Iterable[str]) -> Any:
    """The one of `words` that `given` is in another letter case, or else `given`."""
    return given.lower() if isinstance(given, str) and given.lower() in words else given


def require_choice(what: str, word: str, choices: Iterable[str]) -> None:
    choices = list(choices)
    if word not in choices:
        raise ValueError(f"unknown {what} '{word}'. {suggestion(word, choices)}")


# Lets users write `dice` for `[dice]`.
ONE_OR_MANY = BeforeValidator(
    lambda given: given if isinstance(given, list | tuple) else [given], json_schema_input_type=Any
)


def fits_a_folder(name: str) -> bool:
    return bool(re.fullmatch(r"[^\W_][\w.+-]*( [\w.+-]+)*", name)) and len(name.encode()) <= 150


def _fit_for_folders(named: dict[str, Any]) -> dict[str, Any]:
    seen: dict[str, str] = {}
    for name in named:
        if not fits_a_folder(name):
            raise ValueError(
                f"the name '{name}' cannot be used. Start with a letter or digit, and go on with "
                "those, spaces and _ . + - for 150 characters at most."
            )
        if seen.setdefault(name.casefold(), name) != name:
            raise ValueError(f"'{seen[name.casefold()]}' and '{name}' differ only in letter case")
    return named


# For mappings whose keys become folders under results/, and cells of its tables.
FOLDER_NAMES = AfterValidator(_fit_for_folders)
