title: FeTA
layout: feta
modality: volume
input_size: [128, 128, 128]
evaluation: cross_validation
blind_names: true
citation: Zalevskyi et al., arXiv:2505.02784
licence: For research and education only, after registration; not to be passed on
download:
  page: https://www.synapse.org/Synapse:syn25649159/wiki/610007
  synapse: syn25649833 # reported to be feta_2.4.zip; version not known
tasks:
  segmentation:
    title: Tissue segmentation
    kind: segmentation
    labels:
      1: external CSF
      2: grey matter
      3: white matter
      4: ventricles
      5: cerebellum
      6: deep grey matter
      7: brainstem
    metrics: &four [dice, hd95, volume_similarity, euler_difference]
    empty_is_failure: true
    protocol: page
    rank_by: *four
    scheme: label-rank-sum
    other_protocols:
      paper:
        rank_by: *four
        scheme: mean-then-rank
        euler_anatomy: {1: 1, 2: 2, 3: 1, 4: 1, 5: 1, 6: 1, 7: 1}
    counts: {all: 80}
    caveats:
      - >-
        The challenge's page and its paper rank differently and name different winners. Both
        protocols here are readings of them, and the paper's is unconfirmed.
    published:
      source: The results page of FeTA 2024
      differs: &private The published figures are for the challenge's 180 private test cases.
      rows:
        mic-dkfz-feta24: {rank: 1, dice: 0.828, hd95: 2.224, volume_similarity: 0.918, euler_difference: 52.666}
        cemrg_feta: {rank: 2, dice: 0.822, hd95: 2.836, volume_similarity: 0.916, euler_difference: 50.013}
        vicorob: {rank: 2, dice: 0.825, hd95: 2.187, volume_similarity: 0.920, euler_difference: 52.273}
        feta_sigma: {rank: 4, dice: 0.822, hd95: 2.430, volume_similarity: 0.914, euler_difference: 51.108}
        pasteurdbc: {rank: 5, dice: 0.817, hd95: 2.474, volume_similarity: 0.909, euler_difference: 53.794}
        upfetal24: {rank: 6, dice: 0.820, hd95: 2.412, volume_similarity: 0.913, euler_difference: 55.356}
        lit: {rank: 7, dice: 0.808, hd95: 2.391, volume_similarity: 0.911, euler_difference: 46.035}
        cesne-digair: {rank: 8, dice: 0.816, hd95: 2.317, volume_similarity: 0.929, euler_difference: 53.489}
        hilab: {rank: 9, dice: 0.816, hd95: 2.434, volume_similarity: 0.911, euler_difference: 54.694}
        unipd-sum-aug: {rank: 10, dice: 0.811, hd95: 2.332, volume_similarity: 0.909, euler_difference: 47.085}
        lmrcmc: {rank: 11, dice: 0.805, hd95: 3.179, volume_similarity: 0.913, euler_difference: 60.975}
        jwcrad: {rank: 12, dice: 0.769, hd95: 3.569, volume_similarity: 0.886, euler_difference: 54.389}
        qd_neuroincyte: {rank: 13, dice: 0.681, hd95: 10.441, volume_similarity: 0.827, euler_difference: 68.315}
        falcons: {rank: 14, dice: 0.628, hd95: 11.040, volume_similarity: 0.765, euler_difference: 124.193}
        ichilov-tau-maya: {rank: 15, dice: 0.293, hd95: 86.824, volume_similarity: 0.480, euler_difference: 836.418}
        paramahir_2023: {rank: 16, dice: 0.040, hd95: 80.757, volume_similarity: 0.337, euler_difference: 1418.830}
  biometry:
    title: Biometry
    kind: measurement
    truth: [LCC, HV, bBIP, sBIP, TCD]
    covariate: Gestational age
    rank_by: error_percent
    scheme: rank-then-mean
    counts: {all: 70}
    published:
      source: FeTA 2024
      differs: *private
      rows:
        two raters against each other: {error_percent: 5.38}
        best team: {error_percent: 7.72}
        line on gestational age: {error_percent: 9.56}
