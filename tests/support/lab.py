"""A small project with every stage in it: a network, masks, tables and a second benchmark."""

import shutil

import numpy as np
from PIL import Image

from medpodium.phantoms.cells import KINDS, draw_cells
from support.workflow import Project

CELLS = f"""
title: Cells
cases: data/cases.csv
modality: photo
input_size: 16
tasks:
  shape: {{kind: classification, truth: shape, classes: [{", ".join(KINDS)}]}}
  outline: {{kind: segmentation, labels: {{1: cell}}}}
"""
OTHER = (
    "title: Other\ncases: data/other.csv\nmodality: xray\ntasks: {t: {kind: measurement, truth: x}}"
)
CONFIG = """
resamples: 100
benchmarks:
  cells:
    definition: cells.yaml
    tasks:
      shape:
        methods:
          net: {baseline: small_cnn, width: 4, epochs: 3, weights: data/start.safetensors}
          lookup: {predictions: data/shapes.csv}
      outline:
        methods:
          a: {predictions: data/a}
          b: {predictions: data/b}
  other:
    definition: other.yaml
    tasks: {t: {methods: {guess: {predictions: data/x.csv}}}}
"""
TEST_CASES = [f"cell1{number:03}" for number in range(24, 30)]


def make_lab(folder):
    data = folder / "data"
    cases = draw_cells(data, patients=10, seed=1)
    cases["split"] = np.where(cases["case"].isin(TEST_CASES), "test", "train")
    cases.to_csv(data / "cases.csv", index=False)
    cases[["case"]].assign(label=KINDS[0]).to_csv(data / "shapes.csv", index=False)
    for method, shift in [("a", 1), ("b", 3)]:
        (data / method).mkdir()
        for case in TEST_CASES:
            mask = np.roll(Image.open(data / f"masks/{case}.png"), shift, axis=0)
            Image.fromarray(mask).save(data / method / f"{case}.bmp")  # all of one size
    (data / "other.csv").write_text("case,x,split\n1,10,test\n2,20,test\n3,30,test\n")
    (data / "x.csv").write_text("case,x\n1,11\n2,19\n3,36\n")
    save_start(data / "start.safetensors", seed=0)
    for name, text in {"cells.yaml": CELLS, "other.yaml": OTHER, "my.yaml": CONFIG}.items():
        (folder / name).write_text(text)
    return Project(folder)


def save_start(path, seed):
    import torch
    from safetensors.torch import save_file

    from medpodium.models.networks.small import SmallCNN

    torch.manual_seed(seed)
    save_file(SmallCNN([16, 16], 3, len(KINDS), 4).state_dict(), path)


def inputs_alone(project, folder):
    """A copy of a project that has never been run."""
    shutil.copytree(project.folder, folder, ignore=shutil.ignore_patterns("results", ".snakemake"))
    return Project(folder, project.checkout)
