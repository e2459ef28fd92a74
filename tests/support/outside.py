"""Small methods and cases, for running a method without Snakemake."""

import os
import sys
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
from onnx import helper, numpy_helper
from PIL import Image

from medpodium.config.methods import parse_method
from medpodium.io.digests import digest_file
from medpodium.io.grids import Grid
from medpodium.io.tables import load_table
from medpodium.io.volumes import write_volume
from medpodium.models.outside.environment import method_variables
from medpodium.models.outside.job import Job
from medpodium.models.outside.stage import run_method

TWO = {"kind": "classification", "classes": ["well", "ill"]}
THREE = {"kind": "classification", "classes": ["a", "b", "c"]}
SPOT = {"kind": "segmentation", "labels": {1: "spot"}}
TISSUES = {"kind": "segmentation", "labels": {2: "grey", 5: "white"}}
LENGTHS = {"kind": "measurement", "truth": ["LCC", "HV"]}


@dataclass
class Bench:
    """Images in a data folder, and what a method made of them."""

    root: Path
    task: dict
    modality: str = "photo"
    images: dict = field(default_factory=dict)
    warnings: list = field(default_factory=list)

    @property
    def answers(self):
        return self.root / "results" / "answers"

    def add(self, name, values, grid=None):
        path = self.root / "data" / (f"{name}.nii.gz" if grid else f"{name}.png")
        path.parent.mkdir(exist_ok=True)
        if grid:
            write_volume(path, values, grid)
        else:
            Image.fromarray(values).save(path)
        self.images[name] = path
        return self

    def add_shades(self, shades):
        """A picture of 4 × 6 pixels in each shade, by which a method can tell its case."""
        for shade in shades:
            self.add(f"ill_{shade}", np.full((4, 6, 3), shade, np.uint8))
        return self

    def run(self, method, columns=None, **settings):
        cases = pd.DataFrame(
            {
                "case": list(self.images),
                "image": [path.name for path in self.images.values()],
                "image_digest": list(map(digest_file, self.images.values())),
            }
        ).assign(split="test", **columns or {})
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        job = Job(
            task=self.task,
            modality=self.modality,
            data=self.root / "data",
            variables=method_variables(os.environ, path, {}, 1),
            **{"digest": repr(method.get("command", "")), "seed": 0} | settings,
        )
        method = {"folder": str(self.root)} | method if "command" in method else method
        run_method(parse_method(method), job, cases, self.answers, self.warnings.append)
        return self

    def table(self):
        return load_table(self.answers / "predictions.csv").set_index("case")

    def failures(self):
        rows = load_table(self.answers / "failures.csv").to_numpy()
        return {case: f"{status}: {detail}" for case, status, detail in rows}


def python_class(folder, predict, load="pass", top="", arguments="image"):
    folder.mkdir(parents=True, exist_ok=True)
    load, predict = (textwrap.indent(textwrap.dedent(body), " " * 8) for body in (load, predict))
    (folder / "model.py").write_text(
        f"import os, sys, time\nimport numpy as np\n{top}\nclass model:\n"
        f"    def load(self, dir_path):\n{load}\n    def predict(self, {arguments}):\n{predict}\n"
    )
    return {"python": str(folder)}


def save_onnx(path, shape, steps, takes="float32", gives="float32", note=None, **saving):
    """A chain of `steps`, each an operator, its further inputs and its attributes."""
    nodes, weights = [], []
    for number, (operator, arrays, attributes) in enumerate(steps):
        names = [f"w{number}_{n}" for n in range(len(arrays))]
        weights += [numpy_helper.from_array(*pair) for pair in zip(arrays, names, strict=True)]
        inputs = [f"v{number}", *names]
        nodes.append(helper.make_node(operator, inputs, [f"v{number + 1}"], **attributes))

    def value(name, dtype, dims):
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return [helper.make_tensor_value_info(name, kind, dims)]

    ends = value("v0", takes, shape), value(f"v{len(steps)}", gives, None)
    graph = helper.make_graph(nodes, "net", *ends, weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    helper.set_model_props(model, {"medpodium": note} if note else {})
    onnx.save(onnx.shape_inference.infer_shapes(model), path, **saving)
    return {"onnx": str(path)}


def linear(weights):
    """Steps that weigh each channel's mean. `weights` is channels × outputs."""
    matrix = np.array(weights, np.float32)
    return [("GlobalAveragePool", [], {}), ("Flatten", [], {}), ("MatMul", [matrix], {})]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


TILTED = Grid((6, 8, 10), (3.0, 0.8, 0.5), (4.0, -2.0, 7.0), (0, 1, 0, -1, 0, 0, 0, 0, 1))
