"""Where the Snakefile lies, with its rules, environments, configs and profiles."""

from pathlib import Path

ROOT = next(folder for folder in Path(__file__).parents if (folder / "Snakefile").is_file())
BUILT_IN = ROOT / "config" / "benchmarks"
