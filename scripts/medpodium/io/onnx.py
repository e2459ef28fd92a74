"""What an ONNX file says of itself: its inputs and outputs, its notes, and its other files.

Planning needs these where no ONNX library is installed, and ONNX Runtime tells only some of them.
So the few protobuf fields are read here, by their numbers in onnx.proto. Weights are never touched.
"""

import mmap
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from medpodium.io.errors import FileError

Message = defaultdict[int, list[Any]]  # each field's values: numbers, or bytes yet to be parsed

_TYPES = {1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64"}
_TYPES |= {9: "bool", 10: "float16", 11: "float64"}
_ONLY_MOVE_VALUES = {"Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Cast"}


class Tensor(NamedTuple):
    dtype: str  # NumPy's name, or blank for what is no plain array
    shape: list[int | None] | None  # None wherever the file leaves it open
    made_by: str = ""  # of an output: the last operator that changed its values


class Graph(NamedTuple):
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]
    metadata: dict[str, str]
    data_files: list[str]  # weights that lie beside the file


def read_graph(path: Path) -> Graph:
    try:
        with path.open("rb") as file:
            model = _parse(memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)))
        return _describe(model)
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror}") from error
    except (ValueError, IndexError, TypeError, RecursionError) as error:
        raise FileError(path, "is damaged, cut short, or no ONNX file at all") from error


def _describe(model: Message) -> Graph:
    graph = _parse(model[7][0])
    nodes = _each(graph, 1)
    weights = {_text(tensor, 8) for tensor in _each(graph, 5)}  # old files list them as inputs too
    inputs = {_text(value, 1): _tensor(value) for value in _each(graph, 11)}
    makers = {str(name, "utf-8"): node for node in nodes for name in node[2]}
    outputs = {
        _text(value, 1): _tensor(value)._replace(made_by=_last_operator(_text(value, 1), makers))
        for value in _each(graph, 12)
    }
    nodes += [node for function in _each(model, 25) for node in _each(function, 7)]
    places = (_pairs(tensor, 13) for tensor in _stored(graph, nodes))
    return Graph(
        {name: tensor for name, tensor in inputs.items() if name not in weights},
        outputs,
        _pairs(model, 14),
        sorted({place["location"] for place in places if "location" in place}),
    )


def _tensor(value: Message) -> Tensor:
    for kind in (kind for each in _each(value, 2) for kind in _each(each, 1)):
        shapes = [[sum(axis[1]) for axis in _each(shape, 1)] for shape in _each(kind, 2)]
        # An open length has a name, no value, or -1, which is stored as a vast number.
        shape = [n if 0 < n < 2**63 else None for n in shapes[0]] if shapes else None
        return Tensor(_TYPES.get(sum(kind[1]), ""), shape)
    return Tensor("", None)


def _last_operator(name: str, makers: dict[str, Message]) -> str:
    if name not in makers:
        return ""
    operator = _text(makers[name], 4)
    if operator in _ONLY_MOVE_VALUES:
        return _last_operator(_text(makers[name], 1), makers)
    return operator


def _stored(graph: Message, nodes: list[Message]) -> Iterator[Message]:
    """Every tensor with stored values: the weights, the constants, and those of inner graphs."""
    yield from _each(graph, 5)
    for attribute in (attribute for node in nodes for attribute in _each(node, 5)):
        yield from _each(attribute, 5) + _each(attribute, 10)
        for inner in _each(attribute, 6) + _each(attribute, 11):
            yield from _stored(inner, _each(inner, 1))


def _pairs(message: Message, field: int) -> dict[str, str]:
    return {_text(pair, 1): _text(pair, 2) for pair in _each(message, field)}


def _text(message: Message, field: int) -> str:
    return str(message[field][0], "utf-8") if message[field] else ""


def _each(message: Message, field: int) -> list[Message]:
    return [_parse(part) for part in message[field]]


def _parse(data: memoryview) -> Message:
    fields: Message = defaultdict(list)
    at = 0
    while at < len(data):
        tag, at = _number(data, at)
        field, kind = divmod(tag, 8)
        if not field or kind not in (0, 1, 2, 5):
            raise ValueError("no protobuf field")
        number, at = _number(data, at) if kind in (0, 2) else (8 if kind == 1 else 4, at)
        fields[field].append(data[at : at + number] if kind else number)
        at += number if kind else 0
    if at > len(data):
        raise ValueError("cut short")
    return fields


def _number(data: memoryview, at: int) -> tuple[int, int]:
    """The number that starts here, seven bits to a byte, and where it ends."""
    number = 0
    for place in range(10):
        number |= (data[at + place] & 127) << 7 * place
        if data[at + place] < 128:
            return number, at + place + 1
    raise ValueError("no protobuf number")
