"""`provenance.json`: all that went into a run, by which two runs can be told to be the same."""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from medpodium.io.digests import digest_file, digest_files


def complete(
    planned: Mapping[str, Any], inventories: Sequence[str], weights: Sequence[str]
) -> dict[str, Any]:
    """What the plan says, with what only the run could tell. The paths lie under results/work/.

    An inventory lists each case's labels and the digests of its files, so it stands for the data.
    """
    digests = digest_files(Path(), [*inventories, *weights])
    benchmarks = planned["config"]["benchmarks"]
    known = {key: value for key, value in planned.items() if key not in ("environments", "weights")}
    return known | {
        "data": {name: digests[path] for name, path in zip(benchmarks, inventories, strict=True)},
        "weights": planned["weights"] | dict(_weights(path, digests[path]) for path in weights),
        "packages": {name: _installed(each) for name, each in planned["environments"].items()},
    }


def _weights(path: str, digest: str) -> tuple[str, str]:
    """A note stands for the file that was fetched."""
    name = Path(path).relative_to("results/work")
    if name.suffix != ".json":
        return str(name), digest
    note = json.loads(Path(path).read_bytes())
    return f"{name.parent}, from {note['source']}", note["digest"]


def _installed(digest: str) -> dict[str, str]:
    """The packages of the environment that Snakemake built from a file, beside this job's own."""
    versions = {}
    for file in Path(sys.prefix).parent.glob("*.yaml"):
        if digest_file(file) == digest:
            prefix = file.with_suffix("")
            for record in prefix.glob("conda-meta/*.json"):
                name, version, build = record.stem.rsplit("-", 2)
                versions[name] = f"{version} {build}"
            folders = [str(each) for each in prefix.glob("lib/python3.??/site-packages")]
            for each in distributions(path=folders):
                if (each.read_text("INSTALLER") or "").strip() == "pip":
                    versions.setdefault(each.name, each.version)
    return dict(sorted(versions.items()))


def digest_rows(provenance: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each data set, submission and file of weights with its digest."""
    yield from ((f"{name}: data", digest) for name, digest in provenance["data"].items())
    for each in provenance["methods"]:
        name = f"{each['benchmark']}/{each['task']}: {each['method']} {each['run']}".rstrip()
        yield from [(name, each["digest"])] if "digest" in each else []
        yield from ((f"{name}, {file}", digest) for file, digest in each.get("files", {}).items())
    yield from provenance["weights"].items()
