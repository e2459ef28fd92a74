"""Note what activating a method's conda environment sets. This runs under that one's Python."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from medpodium.models.outside.environment import activated

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

variables = activated(snakemake.config["outside"]["usual"])
Path(snakemake.output[0]).write_text(json.dumps(variables))
Path(snakemake.log[0]).write_text(f"The method runs in {variables.get('CONDA_PREFIX')}\n")
