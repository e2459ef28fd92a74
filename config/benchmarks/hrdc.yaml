title: HRDC
layout: hrdc
modality: fundus
input_size: [512, 512]
evaluation: cross_validation
blind_names: true
citation: Qian et al., doi:10.1007/s00371-024-03384-5
licence: From the challenge's page after registration; reported as CC BY-NC
download:
  page: https://codalab.lisn.upsaclay.fr/competitions/11877
caveats:
  - No patient ids are given, so images whose ids lie within 3 of each other count as one person.
tasks:
  hypertension:
    title: Hypertension
    kind: classification
    truth: Hypertensive
    classes: [normotensive, hypertensive]
    rank_by: score
    metrics: [kappa, f1, specificity, auroc]
    counts: {all: [356, 356]}
    published:
      source: Qian et al., the challenge's report
      differs: The published figures are for the challenge's 288 test images, which are not public.
      rows:
        A1: {score: 0.6210, kappa: 0.3819, f1: 0.6337, specificity: 0.8472}
        A2: {score: 0.6066, kappa: 0.3889, f1: 0.6741, specificity: 0.7569}
        A3: {score: 0.5664, kappa: 0.3264, f1: 0.6367, specificity: 0.7361}
        ensemble: {score: 0.6140, kappa: 0.3889, f1: 0.6615, specificity: 0.7917}
  retinopathy:
    title: Hypertensive retinopathy
    kind: classification
    truth: Hypertensive Retinopathy
    classes: [no_retinopathy, retinopathy]
    rank_by: score
    metrics: [kappa, f1, specificity, auroc]
    counts: {all: [420, 292]}
    published:
      source: Qian et al., the challenge's report
      differs: The published figures are for the challenge's 288 test images, which are not public.
      rows:
        B1: {score: 0.6240, kappa: 0.4154, f1: 0.6122, specificity: 0.8444}
        B2: {score: 0.6095, kappa: 0.4026, f1: 0.6146, specificity: 0.8111}
        B3: {score: 0.5446, kappa: 0.3109, f1: 0.5619, specificity: 0.7611}
        ensemble: {score: 0.6348, kappa: 0.4373, f1: 0.6337, specificity: 0.8333}
