"""What the Snakefile and its scripts need, short of Snakemake itself."""
