"""Small inventories for the audit, and the audit of a folder of real files."""

import pandas as pd

from medpodium.audit.search import search_images
from medpodium.audit.stage import Splitting, audit

SORTING = {"kind": "classification", "classes": ["well", "ill"]}
OUTLINING = {"kind": "segmentation", "labels": {1: "lesion"}}


def row(case, split="", **cells):
    """A well patient's only case, with an image of its own, unless `cells` say otherwise."""
    usual = {"task": "t", "case": case, "group": case, "split": split, "image": f"{case}.png"}
    return usual | {"truth": "0", "image_digest": f"#{case}", "truth_digest": "-"} | cells


def splitting(tasks=None, evaluation="test_set", **settings):
    usual = {"evaluation": evaluation, "folds": 5, "test_share": 0.2, "seed": 0}
    return Splitting.model_validate(usual | settings | {"tasks": tasks or {"t": SORTING}})


def audited(rows, copies=(), skipped=(), **settings):
    """The cases and findings, where the search found these pairs of cases and these faults."""
    pairs = [(f"#{one}", f"#{other}") for one, other in copies]
    return audit(
        pd.DataFrame(rows, dtype=str),
        pd.DataFrame(pairs, columns=["image_digest", "other_digest"], dtype=str),
        pd.DataFrame(list(skipped), columns=["image_digest", "fault", "cause"], dtype=str),
        splitting(**settings),
    )


def said(findings, check):
    """The severity, case and other case of each finding of one check."""
    rows = findings[findings["check"] == check]
    return [tuple(each) for each in rows[["severity", "case", "other_case"]].to_numpy()]


def dropped(cases):
    return dict(cases.loc[~cases["used"], ["case", "reason"]].to_numpy())


def searched(paths, modality, store, cores=1):
    """The pairs of copies among these files, and the faults, all by the files' stems."""
    names = {str(path): path.name.partition(".")[0] for path in paths}
    inventory = pd.DataFrame({"image": list(names), "image_digest": list(names.values())})
    copies, skipped = search_images(inventory, store, store, modality, "code", cores)
    pairs = {tuple(sorted(pair)) for pair in copies[["image_digest", "other_digest"]].to_numpy()}
    return pairs, dict(skipped[["image_digest", "fault"]].to_numpy())
