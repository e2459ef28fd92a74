"""Where a run finds a benchmark's data, and what the rules that read it are told."""

import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from medpodium.config.download import Download
from medpodium.config.resolve import Benchmark
from medpodium.data.inventory import Source, list_set, take_inventory
from medpodium.data.private import DATA, TEST
from medpodium.data.store import Store, cache_folder, read_record
from medpodium.data.table import require_subgroups
from medpodium.io.archives import is_archive
from medpodium.io.digests import digest_of, digest_path
from medpodium.io.nnunet import read_splits

_NOTES = Path(".snakemake/sources")


@dataclass(frozen=True)
class Delivery:
    """A download or an archive, which a rule puts into a store."""

    origin: Path | Download
    key: str  # a digest that is known beforehand, and stands for the content
    store: Store
    receipt: Path  # the rule's output, a copy of the store's record

    @property
    def arrived(self) -> bool:
        record = self.store.record
        return record is not None and record == read_record(self.receipt)

    @cached_property
    def request(self) -> str:
        """The rule's input, which changes if the store is gone or holds something else.

        Snakemake cannot be shown the store itself, which other runs fill and share.
        """
        path = _NOTES / f"{digest_of(str(self.receipt), self.key)}.wanted"
        if not (self.arrived and path.exists()):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(str(time.time_ns()))
        return str(path)

    def location(self) -> dict[str, Any]:
        origin = self.origin
        found = origin.model_dump() if isinstance(origin, Download) else str(origin)
        return {"origin": found, "store": str(self.store.folder)}


@dataclass(frozen=True)
class DataPlan:
    benchmark: Benchmark
    work: Path  # the benchmark's folder for files that stages hand to one another

    @property
    def _origins(self) -> dict[str, Path | Download]:
        data = self.benchmark.data
        origin = self.work / "demo" / "data" if data.made_up else data.origin
        return {part: each for part, each in {DATA: origin, TEST: data.test}.items() if each}

    @cached_property
    def deliveries(self) -> dict[str, Delivery]:
        """Those of `data` and `test` that are downloaded or unpacked."""
        found = {}
        for part, origin in self._origins.items():
            if isinstance(origin, Download):
                files = [(file.public_url, file.checksum) for file in origin.files]
                key, receipt = digest_of(origin.source, origin.version, files), "downloaded.json"
            elif is_archive(origin):
                key, receipt = digest_path(origin), f"unpacked_{part}.json"
            else:
                continue
            # The cache may be shared with other people, so a private set stays out of it.
            home = cache_folder() if part == DATA else self.work / "private"
            store = Store(home / f"{self.benchmark.definition.layout}-{key}")
            found[part] = Delivery(origin, key, store, self.work / receipt)
        return found

    @property
    def paths(self) -> dict[str, Path]:
        """The folder or the table of cases of `data`, of `test`, or of both."""
        plain = {part: each for part, each in self._origins.items() if isinstance(each, Path)}
        return plain | {part: each.store.files for part, each in self.deliveries.items()}

    @property
    def made_by_rules(self) -> list[str]:
        """What rules must make before the data can be read."""
        if self.benchmark.data.made_up:
            return [str(self.work / "demo")]
        return [str(delivery.receipt) for delivery in self.deliveries.values()]

    def source(self) -> dict[str, Any]:
        definition = self.benchmark.definition
        source: dict[str, Any] = {
            "layout": definition.layout,
            "split": definition.split,
            "tasks": {name: task.outline() for name, task in definition.tasks.items()},
            "required": sorted(self.benchmark.methods),
        }
        if definition.cases and not all(path.is_file() for path in self.paths.values()):
            source["table"] = Path(definition.cases).name
            source["splits_drawn"] = definition.evaluation != "test_set"
        if definition.layout == "nnunet":
            source["reading"] = self._nnunet_reading
        return source

    @cached_property
    def _nnunet_reading(self) -> dict[str, Any]:
        """The folds come as they are, since their file may lie outside the data."""
        definition, folds_file = self.benchmark.definition, self.benchmark.data.folds_file
        folds, places = read_splits(folds_file) if folds_file else (0, {})
        return {
            "channels": len(definition.channels),
            "with_test": definition.evaluation == "test_set",
            "patient_pattern": definition.patient_pattern,
            "places": {case: list(place) for case, place in places.items()},
            "folds": folds,
        }

    @cached_property
    def digest(self) -> str:
        """A digest of all that the reader finds. It is the same before a delivery and after."""
        if self.benchmark.data.made_up:
            return ""
        source, paths = Source.model_validate(self.source()), self.paths
        stores = [delivery.store for delivery in self.deliveries.values()]
        filled = [store for store in stores if store.record]
        for store in filled:
            store.verify()
        if filled == stores:
            cases = take_inventory(paths.get(DATA), source, paths.get(TEST))
            require_subgroups(self.benchmark.subgroups, cases)
            if not stores:
                return _digest(cases)
        keys = {part: delivery.key for part, delivery in self.deliveries.items()}
        plain = paths.keys() - keys.keys()
        return digest_of(
            keys | {part: _digest(list_set(paths[part], source, part == TEST)) for part in plain}
        )

    def locations(self) -> dict[str, Any]:
        folders = {
            part: path.parent if path.is_file() else path for part, path in self.paths.items()
        }
        return {
            "sources": {part: str(path) for part, path in self.paths.items()},
            "deliveries": {part: each.location() for part, each in self.deliveries.items()},
            "subgroups": self.benchmark.subgroups,  # only checked, so no reason to list again
            "data": str(_one_folder(folders)),
        }


def _digest(cases: pd.DataFrame) -> str:
    return digest_of(list(cases), *("\0".join(cases[column].tolist()) for column in cases))


def _one_folder(folders: dict[str, Path]) -> Path:
    """The only folder, or one of links to all. Tables then hold no path that a move changes."""
    if len(folders) == 1:
        return next(iter(folders.values()))
    targets = {name: str(folder.absolute()) for name, folder in folders.items()}
    links = _NOTES / digest_of(targets)  # so that no link ever changes under a running job
    links.mkdir(parents=True, exist_ok=True)
    for name, target in targets.items():
        with suppress(FileExistsError):
            (links / name).symlink_to(target)
    return links
