"""Where a network runs, with which numbers, and in which layout of memory."""

import ctypes
import sys
from collections.abc import Callable
from typing import Literal

import torch
from torch import nn

from medpodium.io.errors import InputError

_LAYOUTS = {4: torch.channels_last, 5: torch.channels_last_3d}
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # of glibc's mallopt


def open_device(name: Literal["cpu", "cuda"], threads: int) -> torch.device:
    torch.set_num_threads(threads)
    if name == "cuda":
        if not torch.cuda.is_available():
            raise InputError(
                "This job was planned for a GPU, and PyTorch finds none that it can use. Check "
                "the NVIDIA driver with nvidia-smi, or put 'device: cpu' at the top of the config."
            )
        torch.backends.cudnn.benchmark = True  # all inputs of a job have one size
    elif sys.platform == "linux":
        _keep_freed_memory()
    return torch.device(name)


def _keep_freed_memory() -> None:
    """Each step needs what the last one freed. Getting it anew takes a seventh of the time."""
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_MAX, 0)
    libc.mallopt(_M_TRIM_THRESHOLD, -1)


def training_type(device: torch.device, mixed: bool | None) -> torch.dtype:
    """The type of number for convolutions and matrix products. Emulated bfloat16 would be slow."""
    if device.type == "cpu":
        return torch.bfloat16 if mixed and torch.cpu._is_avx512_bf16_supported() else torch.float32
    if mixed is False:
        return torch.float32
    native = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float16


def forward(
    network: Callable[[torch.Tensor], torch.Tensor], inputs: torch.Tensor, numbers: torch.dtype
) -> torch.Tensor:
    """The network's logits in float32, however they were worked out."""
    if numbers == torch.float32:
        return network(inputs)
    with torch.autocast(inputs.device.type, numbers):
        return network(inputs).float()


def use_channels_last(network: nn.Module) -> None:
    """Convolutions take on the layout of their kernels, and hand it on to what follows."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.Conv3d):
            layer.weight.data = layer.weight.data.to(memory_format=_LAYOUTS[layer.weight.ndim])
