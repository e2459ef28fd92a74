from medpodium.workflow.roi import plan_crops

GLOBES = f"{WORK}/detector/globes.csv"
RAW = plan_crops(PLANS, check=workflow.is_main_process)
config["detectors"] = {name: each.locations() for name, each in RAW.items()}


rule fetch_detector:
    """Download the detector's weights into the hub's cache, and note their digest."""
    input:
        RECORD_BEGUN,
    output:
        f"{WORK}/detector/fetched.json",
    log:
        "results/logs/{benchmark}/fetch_detector.log",
    conda:
        "../envs/detector.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        source=lambda wildcards: RAW[wildcards.benchmark].roi.source,
        code=code("fetch_detector", "detector"),
    script:
        "../scripts/fetch_detector.py"


rule train_detector:
    """Train the globe's detector on the boxes of cases that are never scored."""
    input:
        cases=CASES,
        fetched=lambda wildcards: RAW[wildcards.benchmark].fetched,
    output:
        weights=f"{WORK}/detector/weights.safetensors",
        roles=f"{WORK}/detector/boxes.csv",
    log:
        "results/logs/{benchmark}/train_detector.log",
    conda:
        "../envs/detector.yaml"
    threads: lambda wildcards: RAW[wildcards.benchmark].roi.threads
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=lambda wildcards: RAW[wildcards.benchmark].training,
        digest=lambda wildcards: RAW[wildcards.benchmark].digest,
        seed=CONFIG.seed,
        code=code("train_detector", "detector"),
    script:
        "../scripts/train_detector.py"


rule find_globes:
    """Give each raw clip one box round the eye. Those of unchanged clips are kept between runs."""
    input:
        cases=CASES,
        fetched=lambda wildcards: RAW[wildcards.benchmark].fetched,
        trained=lambda wildcards: RAW[wildcards.benchmark].trained,
    output:
        GLOBES,
    log:
        "results/logs/{benchmark}/find_globes.log",
    conda:
        "../envs/detector.yaml"
    threads: lambda wildcards: 1 if plan_of(wildcards).made_up else 8
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=lambda wildcards: RAW[wildcards.benchmark].finding,
        digest=lambda wildcards: RAW[wildcards.benchmark].digest,
        code=code("find_globes", "detector"),
    script:
        "../scripts/find_globes.py"


rule preprocess:
    """Turn each image into a model input. Those of unchanged images are kept between runs."""
    input:
        cases=CASES,
        globes=lambda wildcards: [GLOBES] if wildcards.benchmark in RAW else [],
    output:
        crops="results/{benchmark}/preprocessing.csv",
        listing=f"{WORK}/inputs/index.csv",
    log:
        "results/logs/{benchmark}/preprocess.log",
    conda:
        "../envs/imaging.yaml"
    threads: 8
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        model_input=lambda wildcards: plan_of(wildcards).model_input(),
        code=code("preprocess", "imaging"),
    script:
        "../scripts/preprocess.py"
