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
        mem_mb=1000,
    params:
        layout=lambda wildcards: plan_of(wildcards).benchmark.definition.layout,
        seed=CONFIG.seed,
        code=code("draw_demo", "imaging"),
    script:
        "../scripts/draw_demo.py"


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
        mem_mb=2000,
    params:
        source=lambda wildcards: plan_of(wildcards).data.source(),
        data=lambda wildcards: plan_of(wildcards).data.digest,
        code=code("list_cases", "tables"),
    script:
        "../scripts/list_cases.py"
