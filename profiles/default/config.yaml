# Snakemake picks this profile up by itself.
software-deployment-method: conda
# One set of environments serves every checkout and every --directory.
conda-prefix: ~/.cache/medpodium/envs
scheduler: greedy
rerun-incomplete: true
