"""A benchmark's methods as the runs that rules work on."""

import re
from collections import Counter
from typing import NamedTuple

from medpodium.config.base import fits_a_folder
from medpodium.config.derived import Derived, FromMasks
from medpodium.config.method import BaseMethod
from medpodium.config.resolve import Benchmark
from medpodium.io.digests import digest_of


class Entry(NamedTuple):
    """One run of one method, which a `{method}` wildcard stands for."""

    name: str
    run: str  # blank unless the method has several
    method: BaseMethod
    team: bool = False  # from `submissions`, so that no fault of its own may stop the run


def list_entries(benchmark: Benchmark, task: str) -> dict[str, Entry]:
    """A task's runs, in the order of their methods' names, by the name of their folder."""
    entrants = benchmark.entrants[task]
    spellings = Counter(name.casefold() for name in entrants.methods)
    entries = {}
    for name in sorted(entrants.methods):
        is_fit = fits_a_folder(name) and spellings[name.casefold()] == 1
        key = name if is_fit else f"{re.sub(r'[^A-Za-z0-9]', '', name)[:40]}@{digest_of(name)}"
        for run, method in _runs(benchmark, task, name).items():
            entries[f"{key}@{run}" if run else key] = Entry(
                name, run, method, name in entrants.teams
            )
    return entries


def _runs(benchmark: Benchmark, task: str, name: str) -> dict[str, BaseMethod]:
    method = benchmark.entrants[task].methods[name]
    if isinstance(method, FromMasks):  # one for each run of its source
        return dict.fromkeys(_runs(benchmark, *method.named(task)[0]), method)
    return dict(method.runs())


def sources_of(entries: dict[str, dict[str, Entry]], task: str, key: str) -> list[tuple[str, str]]:
    """The task and the key of each entry whose predictions this one reads."""
    entry = entries[task][key]
    named = entry.method.named(task) if isinstance(entry.method, Derived) else []
    return [
        (source_task, source_key)
        for source_task, name in named
        for source_key, source in entries[source_task].items()
        if source.name == name and entry.run in ("", source.run)
    ]
