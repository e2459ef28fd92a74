config["outside"] = outside.told(PLANS, USERS_PATH)


rule note_environment:
    """Have Snakemake build a method's own conda environment, and note how to enter it."""
    output:
        # Noted anew for each run of the method, since the environment may have been deleted.
        temp(f"{METHOD_WORK}/environment.json"),
    log:
        "results/logs/{benchmark}/{task}/{method}/note_environment.log",
    conda:
        lambda wildcards: outside.environment_of(method_of(wildcards), ROOT / "envs/torch.yaml")
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        code=code("note_environment", "torch"),
    script:
        "../scripts/note_environment.py"


rule run_method:
    """Run an ONNX file, a Python class or a command. Answers that are still good are kept."""
    input:
        unpack(outside_inputs),
        cases=CASES,
        shards=lambda wildcards: shards_of(wildcards, "run*.done"),
    output:
        directory(f"{METHOD_WORK}/{{kind,onnx|python|command}}"),
    log:
        "results/logs/{benchmark}/{task}/{method}/{kind}.log",
    conda:
        "../envs/imaging.yaml"
    threads: lambda wildcards: method_of(wildcards).threads
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        job=lambda wildcards: outside.job(
            plan_of(wildcards), wildcards.task, wildcards.method, ROOT / "envs/torch.yaml"
        ),
        settings=lambda wildcards: method_of(wildcards).settings,
        code=code("run_method", "imaging"),
    script:
        "../scripts/run_method.py"


use rule run_method as run_shard with:
    input:
        unpack(outside_inputs),
        cases=CASES,
    output:
        touch(f"{METHOD_WORK}/shards/run{SHARD}.done"),
    log:
        f"results/logs/{{benchmark}}/{{task}}/{{method}}/run{SHARD}.log",
