"""The networks that the pipeline trains. `build.py` is the way in."""

# PyTorch's CUDA wheel would load the system's C++ library, which is often too old for conda's
# packages. NumPy brings conda's own, and the first one stays.
import numpy  # noqa: F401
