"""Running the real workflow, with conda, as a user does."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import yaml

ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / ".venv" / "bin"


def outside_environment():
    """The variables of a user's shell, which knows nothing of the tests' own Python."""
    return {k: v for k, v in os.environ.items() if not k.startswith(("CONDA", "PYTHON"))}


def edit(path, old, new):
    """Change a file, and leave its time as it was."""
    before, text = path.stat(), path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@dataclass
class Project:
    """A user's folder, with a config file and the results of running it."""

    folder: Path
    checkout: Path = ROOT
    installed: Path | None = None  # a `medpodium` to run in the folder, in place of the checkout
    before: Sequence = ()  # words that go before the command
    config: Path | None = None  # one that lies elsewhere

    @property
    def results(self):
        return self.folder / "results"

    def configure(self, benchmarks, **settings):
        self.folder.mkdir(parents=True, exist_ok=True)
        text = yaml.safe_dump({**settings, "benchmarks": benchmarks}, sort_keys=False)
        (self.folder / "my.yaml").write_text(text)
        return self

    def start(self, *arguments, cores=2):
        """Start the workflow in a process group of its own, on the config if there is one."""
        config = self.config or self.folder / "my.yaml"
        program = [self.installed, "run"] if self.installed else [BIN / "snakemake"]
        place = [] if self.installed else ["--directory", self.folder]
        options = ["--cores", str(cores), *place, *["--configfile", config] * config.exists()]
        return subprocess.Popen(
            [*self.before, *program, *arguments, *options],
            cwd=self.folder if self.installed else self.checkout,
            env=outside_environment(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, cores=2, succeeds=True):
        """Run the workflow to its end, and give its output."""
        with self.start(*arguments, cores=cores) as process:
            output = process.stdout.read()
        assert (process.returncode == 0) == succeeds, output[-6000:]
        return output

    def moved_to(self, folder):
        shutil.copytree(self.folder, folder, symlinks=True)
        return Project(folder)

    def tables(self):
        """The bytes of every table of results, and of the provenance, by their path."""
        found = [*self.results.glob("*.json"), *self.results.rglob("[!.]*.csv")]
        names = (str(path.relative_to(self.results)) for path in found)
        return {n: (self.results / n).read_bytes() for n in names if not n.startswith("work/")}

    def planned(self, *arguments):
        """How many jobs of each rule a run would start."""
        stats = self.run(*arguments, "--dry-run").rpartition("Job stats:")
        counts = dict(re.findall(r"^(\w+) +(\d+)$", stats[2], re.MULTILINE)) if stats[1] else {}
        return {rule: int(n) for rule, n in counts.items() if rule not in ("all", "total")}

    def table(self, name):
        """A table under results/, with its names as text."""
        text = dict.fromkeys(["case", "other_case", "group", "method", "label"], str)
        return pd.read_csv(self.results / name, dtype=text, keep_default_na=False, na_values=[""])
