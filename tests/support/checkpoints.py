"""Checkpoints as ultralytics pickles them, written without it."""

import sys
from types import ModuleType
from unittest.mock import patch

import numpy as np
import torch

_CLASSES = ["ultralytics.nn.tasks.DetectionModel", "ultralytics.nn.modules.conv.Conv"]


def save_checkpoint(path, tensors, size, names=("globe",), activation=torch.nn.SiLU, **further):
    modules, classes = {"ultralytics": ModuleType("ultralytics")}, []
    for module, _, name in (each.rpartition(".") for each in _CLASSES):
        classes.append(type(name, (torch.nn.Module,), {"__module__": module}))
        modules[module] = ModuleType(module)
        setattr(modules[module], name, classes[-1])
    model = classes[0]()
    model.names = dict(enumerate(names))
    for key, part in (tensors | {"model.9.cv1.act": activation()}).items():
        *parents, leaf = key.split(".")
        layer = model
        for parent in parents:
            if parent not in layer._modules:
                layer.add_module(parent, classes[1]())
            layer = layer._modules[parent]
        (layer.register_buffer if torch.is_tensor(part) else layer.add_module)(leaf, part)
    content = {"model": model.half(), "train_args": {"imgsz": size}, "fitness": np.float64(0.9)}
    with patch.dict(sys.modules, modules):
        torch.save(content | further, path)
    return path
