title: QaTa-COV19
layout: qata
modality: xray
input_size: [224, 224]
citation: Degerli et al., arXiv:2009.12698
licence: Reported as CC BY-NC-SA 3.0 IGO
download:
  kaggle: aysendegerli/qatacov19-dataset # version not known, so the first download's is kept to
caveats:
  - Names like covid_N hide repeat patients, so one patient may be on both sides of a split.
tasks:
  segmentation:
    title: Infection segmentation
    kind: segmentation
    labels: {1: infection}
    rank_by: f1
    metrics: [sensitivity, specificity, precision, accuracy, f2, dice]
    caveats:
      - F1 pools the pixels of all images, and Dice is a mean over images. They are not comparable.
  detection:
    title: COVID-19 detection
    kind: classification
    classes: [control, covid]
    rank_by: f1
    metrics: [sensitivity, specificity, precision, accuracy, f2, auroc]
    caveats:
      - Controls and positives come from different hospitals, so these scores flatter.

split: group1
splits:
  group1:
    evaluation: cross_validation
    tasks:
      segmentation:
        counts: {all: 15495}
        published:
          source: Degerli et al.
          differs: &folds The paper's five folds are not published, so these are other folds.
          rows:
            best published: {f1: 0.8320}
      detection:
        counts: {all: [12544, 2951]}
        published:
          source: Degerli et al.
          differs: *folds
          rows:
            best published: {sensitivity: 0.9496, specificity: 0.9988}
  group2:
    evaluation: holdout
    test_share: 0.2958 # 873 of the 2,951 positives
    tasks:
      segmentation:
        counts: {all: 119316}
      detection:
        counts: {all: [116365, 2951]}
  v2:
    evaluation: test_set
    tasks:
      segmentation:
        counts: {train: 7145, test: 2113}
        published:
          source: Later papers on the v2 Test Set, which trained on 5,716 of the training images
          rows:
            U-Net: {dice: 0.7902}
            LViT-T (also reads text reports): {dice: 0.8366}
      detection: null # v2 has no controls
