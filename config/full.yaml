# The real benchmarks, with their papers' models. This is weeks of work for one GPU, so copy it and
# take out what you do not need. docs/data.md says what each download asks of you.
seed: 0
# device: cuda # on a cluster, whose login node has no GPU to tell by
benchmarks:
  erdes:
    data: download
    shards: 4
    tasks:
      normal_vs_rd: &eight
        methods:
          "{network}":
            baseline: "{network}"
            # weights: published # runs the authors' own, and trains nothing
            for_each:
              network: [resnet3d, senet, unet3d, unetplusplus, vnet, swinunetr, unetr, vit]
      non_rd_vs_rd: *eight
      macula_detached_vs_intact: *eight
      pvd_vs_rd: *eight
      normal_vs_pvd: *eight

  qata:
    data: download
    split: group1
    shards: 4
    tasks:
      segmentation:
        methods:
          "{decoder}_{encoder}": &network
            baseline: "{decoder}"
            encoder: "{encoder}"
            for_each: &pairs
              decoder: [unet, unetplusplus, dla]
              encoder: &encoders [chexnet, densenet121, inception_v3, resnet50]
          "{decoder}_{encoder}_frozen": {<<: *network, frozen: true}
      detection:
        methods:
          "{encoder}": {baseline: "{encoder}", for_each: {encoder: *encoders}}
          "{decoder}_{encoder}{state}":
            baseline: detection
            from: segmentation/{decoder}_{encoder}{state}
            for_each: {<<: *pairs, state: ["", _frozen]}

  hrdc:
    data: hrdc.zip # from the challenge's page, after registration
    tasks:
      hypertension: &entries
        methods:
          resnet34: {baseline: resnet34}
          convnext: {baseline: convnext}
          flair_probe: {baseline: flair, frozen: true}
          flair_tuned: {baseline: flair, frozen: false}
          flair_both: {baseline: flair, probe_epochs: 20}
      retinopathy: *entries

  feta:
    data: download
    subgroups: [Pathology]
    tasks:
      segmentation:
        methods:
          unet3d: {baseline: unet3d}
      biometry:
        methods:
          age_line: {baseline: line}
          volumes: {baseline: regression, from: segmentation/unet3d}
