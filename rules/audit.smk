rule find_copies:
    """Search the images for near-duplicates. Those that are unchanged are not decoded again."""
    input:
        inventory=f"{WORK}/inventory.csv",
    output:
        copies=f"{WORK}/copies.csv",
        skipped=f"{WORK}/not_compared.csv",
    log:
        "results/logs/{benchmark}/find_copies.log",
    conda:
        "../envs/imaging.yaml"
    threads: lambda wildcards: 1 if plan_of(wildcards).made_up else 8
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        modality=lambda wildcards: plan_of(wildcards).model_input()["modality"],
        code=code("find_copies", "imaging"),
    script:
        "../scripts/find_copies.py"


rule audit:
    """Check the splits, drop leaks from training, and draw folds that keep patients whole."""
    input:
        inventory=f"{WORK}/inventory.csv",
        copies=f"{WORK}/copies.csv",
        skipped=f"{WORK}/not_compared.csv",
    output:
        cases=CASES,
        findings="results/{benchmark}/audit.csv",
    log:
        "results/logs/{benchmark}/audit.log",
    conda:
        "../envs/tables.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        splitting=lambda wildcards: plan_of(wildcards).splitting(),
        code=code("audit", "tables"),
    script:
        "../scripts/audit.py"
