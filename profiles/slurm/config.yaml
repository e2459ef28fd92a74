# snakemake --profile profiles/slurm. It adds to profiles/default, and docs/clusters.md explains it.
executor: slurm
jobs: 100
# Each try doubles a job's memory and time.
retries: 2
# Shared file systems can take this long to show a file that another node wrote.
latency-wait: 60
# A failed job should not cancel hours of training that do not depend on it.
keep-going: true
local-cores: 2
