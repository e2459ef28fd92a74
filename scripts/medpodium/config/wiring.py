"""How an ONNX model is fed and read: from its file where that tells, else from the config."""

import math
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BeforeValidator, Field, PositiveFloat, ValidationError

from medpodium.config.base import ONE_OR_MANY, Settings, require_choice
from medpodium.config.definition import INPUT_SIZES, Modality, Size, sides
from medpodium.config.tasks import AnyTask, Classification, Measurement
from medpodium.io.errors import FileError
from medpodium.io.onnx import Graph, Tensor, read_graph

Channels = Literal["grey", "rgb", "bgr"]
Output = Literal["logits", "probabilities", "labels"]
NOTE = "medpodium"  # the entry of a file's metadata that may hold the keys of `OnnxFacts`, as JSON
_OUTPUT_OF: dict[str, Output] = {
    "Softmax": "probabilities",
    "Sigmoid": "probabilities",
    "LogSoftmax": "logits",
    "ArgMax": "labels",
}


class OnnxFacts(Settings):
    """What a file may leave open."""

    size: Size | None = None
    """The size that images are brought to. Required where the file leaves it open."""
    resize: bool | None = None
    """`false` leaves each image at its own size, for a model that takes any."""
    channels: Annotated[
        Channels | None, BeforeValidator(lambda word: "grey" if word == "gray" else word)
    ] = None
    """The model's channels. Three are `rgb` by default. Required if the file leaves them open."""
    mean: Annotated[list[float], ONE_OR_MANY, Field(min_length=1)] | None = None
    """Taken from pixels that run from 0 to 1: one number, or one for each of the model's channels.
    Required unless the model takes uint8."""
    std: Annotated[list[PositiveFloat], ONE_OR_MANY, Field(min_length=1)] | None = None
    """What the pixels are then divided by. Required with `mean`."""
    output: Output | None = None
    """What the model gives. Required unless it ends in a softmax or sigmoid, gives whole numbers,
    or measures."""
    output_name: str | None = None
    """The output to read, where the model has several."""


class Wiring(NamedTuple):
    input_name: str
    dtype: str
    size: list[int] | None
    channels: Channels
    channels_last: bool
    mean: list[float]
    std: list[float]
    output_name: str
    output: Output | None  # None for measurements


def wire(path: Path, stated: OnnxFacts, modality: Modality, task: AnyTask, files: int) -> Wiring:
    """Raise FileError for what neither the file nor the config says, and where they disagree.

    `files` counts the channels of an image that has a file for each.
    """
    graph = read_graph(path)
    try:
        for name in graph.data_files:
            if not (path.parent / name).is_file():
                raise ValueError(f"keeps its weights in '{name}', which is not beside it")
        return _wire(graph, _with_note(stated, graph), modality, task, files)
    except ValueError as error:
        raise FileError(path, str(error)) from error


def _wire(graph: Graph, facts: OnnxFacts, modality: Modality, task: AnyTask, files: int) -> Wiring:
    if len(graph.inputs) != 1:
        raise ValueError(f"takes {len(graph.inputs)} inputs, where one image is all there is")
    ((name, tensor),) = graph.inputs.items()
    count, size, last = _layout(tensor, modality, (files,) if files > 1 else (1, 3))
    channels = _channels(count, facts, files)
    output_name = _output_name(graph, facts)
    return Wiring(
        name,
        tensor.dtype,
        _size(size, facts, modality),
        channels,
        last,
        *_scaling(tensor, facts, files if files > 1 else 1 if channels == "grey" else 3, modality),
        output_name,
        _output(graph.outputs[output_name], facts, task),
    )


def _with_note(stated: OnnxFacts, graph: Graph) -> OnnxFacts:
    try:
        noted = OnnxFacts.model_validate_json(graph.metadata.get(NOTE, "{}"))
    except ValidationError as error:
        raise ValueError(f"has a broken note '{NOTE}': {error.errors()[0]['msg']}") from error
    facts = noted.model_dump(exclude_none=True)
    for key, value in stated.model_dump(include={*OnnxFacts.model_fields}).items():
        if value is not None and facts.setdefault(key, value) != value:
            raise ValueError(f"says that its '{key}' is {facts[key]}, not {value}")
    return OnnxFacts(**facts)


def _layout(
    tensor: Tensor, modality: Modality, counts: tuple[int, ...]
) -> tuple[int | None, list[int | None], bool]:
    """The number of channels, the size, and whether the channels come last."""
    axes = len(INPUT_SIZES[modality])
    shape: list[int | None] = [None] * (axes + 2) if tensor.shape is None else tensor.shape
    if len(shape) != axes + 2 or shape[0] not in (1, None):
        raise ValueError(
            f"takes {_shown(shape)}, where a batch of one, the channels and {axes} axes are "
            "expected. A Python class can feed it otherwise."
        )
    first, last = shape[1], shape[-1]
    if first not in counts and (last in counts or (first and not last)):
        return last, shape[1:-1], True
    return first, shape[2:], False


def _channels(count: int | None, facts: OnnxFacts, files: int) -> Channels:
    if files > 1:  # they are no colours, and come in their own order
        if count not in (None, files) or facts.channels not in (None, "rgb"):
            raise ValueError(f"must take the images' {files} channels as they are")
        return "rgb"
    if count not in (None, 1, 3):
        raise ValueError(f"takes {count} channels, where an image has 1 or 3")
    if facts.channels:
        if count not in (None, 1 if facts.channels == "grey" else 3):
            raise ValueError(f"takes {count} channel(s), so 'channels' is not {facts.channels}")
        return facts.channels
    if count is None:
        raise ValueError("leaves its channels open. State 'channels': grey, rgb or bgr.")
    return "grey" if count == 1 else "rgb"


def _size(fixed: list[int | None], facts: OnnxFacts, modality: Modality) -> list[int] | None:
    if facts.resize is False:
        if facts.size:
            raise ValueError("cannot have both a 'size' and 'resize: false'")
        return None
    size = sides(facts.size, modality) if facts.size else [n for n in fixed if n]
    if len(size) < len(fixed):
        raise ValueError("leaves its size open. State the 'size' that it was trained at.")
    if any(own not in (None, n) for own, n in zip(fixed, size, strict=True)):
        raise ValueError(f"takes the size {_shown(fixed)}, not {_shown([*size])}")
    return size


def _scaling(
    tensor: Tensor, facts: OnnxFacts, channels: int, modality: Modality
) -> tuple[list[float], list[float]]:
    if tensor.dtype == "uint8" and modality != "volume":
        if facts.mean or facts.std:
            raise ValueError("takes uint8 pixels as they are, so 'mean' and 'std' do not apply")
        return [0], [1 / 255]
    if not tensor.dtype.startswith("float"):
        raise ValueError(f"takes {tensor.dtype or 'no array'}, where floats are expected")
    if not (facts.mean and facts.std):
        raise ValueError(
            "does not say how its input is scaled. State the 'mean' and 'std' that it was trained "
            "with; 0 and 1 leave pixels between 0 and 1."
        )
    if {len(facts.mean), len(facts.std)} - {1, channels}:
        raise ValueError(f"has {channels} channel(s), so 'mean' and 'std' need as many numbers")
    if max(*facts.mean, *facts.std) > 1 and modality != "volume":
        raise ValueError("gets pixels between 0 and 1, so divide 'mean' and 'std' by 255")
    return facts.mean, facts.std


def _output_name(graph: Graph, facts: OnnxFacts) -> str:
    if facts.output_name:
        require_choice("output_name", facts.output_name, graph.outputs)
    elif len(graph.outputs) != 1:
        raise ValueError(f"has the outputs {', '.join(graph.outputs)}. State 'output_name'.")
    return facts.output_name or next(iter(graph.outputs))


def _output(tensor: Tensor, facts: OnnxFacts, task: AnyTask) -> Output | None:
    if not tensor.dtype:
        raise ValueError("gives something other than an array of numbers")
    if isinstance(task, Measurement):
        _require_count(tensor, {len(task.truth)}, f"{len(task.truth)} quantities")
        return None
    told = _OUTPUT_OF.get(tensor.made_by) if tensor.dtype.startswith("float") else "labels"
    if told and facts.output not in (None, told):
        raise ValueError(f"ends in {tensor.made_by}, so it gives {told} and not {facts.output}")
    if not (output := told or facts.output):
        raise ValueError("does not say what it gives. State 'output': logits or probabilities.")
    if isinstance(task, Classification):
        n = len(task.classes)
        counts = {1} if output == "labels" else {1, 2} if n == 2 else {n}
        _require_count(tensor, counts, f"{n} classes")
    return output


def _require_count(tensor: Tensor, counts: set[int], wanted: str) -> None:
    if tensor.shape is not None and None not in tensor.shape[1:]:
        count = math.prod(n or 1 for n in tensor.shape)
        if count not in counts:
            raise ValueError(f"gives {count} value(s) for a case, but the task has {wanted}")


def _shown(shape: list[int | None]) -> str:
    return " × ".join(str(n or "any") for n in shape)
