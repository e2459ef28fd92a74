"""Loads a model, and answers one case after another over a socket.

    python worker.py SOCKET

A copy of this file runs in the user's own environment. So it needs only Python 3.7 and NumPy, and
a message is JSON and an array's plain bytes, which mean the same to every version of either.
"""

from __future__ import annotations

import importlib
import inspect
import json
import os
import random
import socket
import sys
import time
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

_MOST_HEADER_BYTES = 1 << 20
_MOST_ARRAY_BYTES = 1 << 35
_NUMBERS = "biuf"


def send(line: socket.socket, header: dict[str, Any], array: np.ndarray | None = None) -> None:
    if array is not None:
        header = dict(header, dtype=array.dtype.str, shape=array.shape)
    text = json.dumps(header).encode()
    line.sendall(len(text).to_bytes(4, "big") + text)
    if array is not None and array.size:
        line.sendall(_bytes_of(np.ascontiguousarray(array)))


def receive(line: socket.socket, deadline: float | None = None) -> tuple[Any, np.ndarray | None]:
    """Raise EOFError if the other side is gone, and ValueError if what it sent is no message."""

    def filled(array: np.ndarray) -> np.ndarray:
        rest = _bytes_of(array)
        while len(rest):
            if deadline is not None:
                line.settimeout(max(deadline - time.monotonic(), 1e-6))
            count = line.recv_into(rest)
            if not count:
                raise EOFError
            rest = rest[count:]
        return array

    length = int(filled(np.empty(1, ">u4"))[0])
    if length > _MOST_HEADER_BYTES:
        raise ValueError("the header is too long")
    header = json.loads(filled(np.empty(length, np.uint8)).tobytes())
    if "dtype" not in header:
        return header, None
    dtype, shape = np.dtype(header["dtype"]), header["shape"]
    if (
        dtype.kind not in _NUMBERS
        or dtype.itemsize * np.prod(shape, dtype=float) > _MOST_ARRAY_BYTES
    ):
        raise ValueError("the array is too large, or holds no numbers")
    return header, filled(np.empty(shape, dtype))


def _bytes_of(array: np.ndarray) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def serve(line: socket.socket) -> None:
    request, _ = receive(line)
    try:
        _seed(0)
        predict = _load_onnx(**request) if "onnx" in request else _load_class(**request)
    except BaseException as error:
        return send(line, {"error": _explain(error)})
    send(line, {})
    while True:
        request, image = receive(line)
        _seed(request["seed"])
        start = time.perf_counter()
        try:
            header, array = _plain(predict(image, request["facts"]))
        except BaseException as error:  # sys.exit() too
            header, array = {"error": _explain(error)}, None
        send(line, dict(header, seed=request["seed"], seconds=time.perf_counter() - start), array)


def _load_class(folder: str) -> Callable[..., Any]:
    sys.path[0] = folder
    model = importlib.import_module("model").model()
    _seed(0)  # torch may only now have been imported
    model.load(folder)
    named = set(list(inspect.signature(model.predict).parameters)[1:])
    return lambda image, facts: model.predict(image, **{n: facts[n] for n in named & set(facts)})


def _load_onnx(onnx: str, input_name: str, output_name: str, threads: int) -> Callable[..., Any]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(onnx, options, ["CPUExecutionProvider"])
    return lambda image, _: session.run([output_name], {input_name: image})[0]


def _seed(seed: int) -> None:
    """So that a model that draws random numbers answers alike, whichever cases came before."""
    random.seed(seed)
    np.random.seed(seed)
    if "torch" in sys.modules:
        sys.modules["torch"].default_generator.manual_seed(seed)


def _plain(answer: Any) -> tuple[dict[str, Any], np.ndarray | None]:
    if answer is None or isinstance(answer, str):
        return {"value": answer and answer[:1000]}, None
    if isinstance(answer, Mapping):
        cells = {
            str(name): cell if cell is None or isinstance(cell, str) else _array(cell).item()
            for name, cell in answer.items()
        }
        return {"value": cells}, None
    return {}, _array(answer)


def _array(value: Any) -> np.ndarray:
    if hasattr(value, "detach"):  # one of torch's tensors
        value = value.detach().cpu()
        value = value.float() if "bfloat" in str(value.dtype) else value
    array = np.asarray(value)
    if array.dtype.kind not in _NUMBERS:
        raise TypeError(f"predict returned a {type(value).__name__} that is no array of numbers")
    return array


def _explain(error: BaseException) -> str:
    traceback.print_exc()
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if Path(frame.filename) == Path.cwd() / "model.py"]
    place = f" in line {lines[-1]} of model.py" if lines else ""
    return f"{type(error).__name__}{place}: {str(error)[:1000]}"


if __name__ == "__main__":
    descriptor = int(sys.argv.pop())  # so that a model's own argparse finds nothing
    os.set_inheritable(descriptor, False)
    serve(socket.socket(fileno=descriptor))
