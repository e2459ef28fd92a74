rule draw_demo:
    """Draw a benchmark's made-up data and submissions."""
    input:
        RECORD_BEGUN,
    output:
        directory(f"{WORK}/demo"),
    log:
        "results/logs/{benchmark}/draw_demo.log",
    conda:
        "../envs/imaging.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        layout=lambda wildcards: plan_of(wildcards).benchmark.definition.layout,
        seed=CONFIG.seed,
        raw=lambda wildcards: plan_of(wildcards).benchmark.roi is not None,
        code=code("draw_demo", "imaging"),
    script:
        "../scripts/draw_demo.py"


rule download:
    """Download a benchmark's data into the cache that all runs share, unless it is there."""
    input:
        lambda wildcards: plan_of(wildcards).data.deliveries["data"].request,
    output:
        f"{WORK}/downloaded.json",
    log:
        "results/logs/{benchmark}/download.log",
    priority: 1  # a missing token should show at once
    conda:
        "../envs/download.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        key=lambda wildcards: plan_of(wildcards).data.deliveries["data"].key,
        code=code("download", "download"),
    script:
        "../scripts/download.py"


rule unpack:
    """Unpack an archive of data, or of a private test set, unless a run already has."""
    input:
        lambda wildcards: plan_of(wildcards).data.deliveries[wildcards.part].request,
    output:
        f"{WORK}/unpacked_{{part}}.json",
    log:
        "results/logs/{benchmark}/unpack_{part}.log",
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        key=lambda wildcards: plan_of(wildcards).data.deliveries[wildcards.part].key,
        code=code("unpack", "tables"),
    script:
        "../scripts/unpack.py"


rule list_cases:
    """Read a benchmark's layout into one table, with a digest of each file."""
    input:
        RECORD_BEGUN,
        made_data,
    output:
        f"{WORK}/inventory.csv",
    log:
        "results/logs/{benchmark}/list_cases.log",
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        source=lambda wildcards: plan_of(wildcards).data.source(),
        data=lambda wildcards: plan_of(wildcards).data.digest,
        code=code("list_cases", "tables"),
    script:
        "../scripts/list_cases.py"
