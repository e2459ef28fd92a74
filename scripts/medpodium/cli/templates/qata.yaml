# A config for QaTa-COV19, infection maps on chest X-rays. As it stands it runs on made-up data:
#
#   medpodium check my.yaml
#   medpodium run --configfile my.yaml
#
# A relative path starts at this file. Take the # off the lines that you want.
seed: 0
benchmarks:
  qata:
    data: demo # or `download`, a folder or an archive
    split: group1 # five folds; group2 has a seeded test set, and v2 the official one
    tasks:
      segmentation:
        methods:
          majority: {baseline: majority}
          # A folder or zip with one mask a case. With no official test set, say what it learnt from:
          # other_data, other_folds or these_cases.
          mine: {predictions: "demo:careful", trained_on: other_data}
          # unet: {baseline: unet, encoder: resnet18, recipe: tuned}
          # paper: {baseline: dla, encoder: densenet121, frozen: true}
          # new: {baseline: "my_net.py:Net"}
          # exported: {onnx: mine.onnx, mean: 0.5, std: 0.25, output: logits, trained_on: other_data}
          # tool: {command: "./segment {input} {output}", trained_on: other_data}
          # both: {ensemble: mean, from: [unet, mine]}
      detection: # not in v2, which has no controls
        methods:
          majority: {baseline: majority}
          any_pixel: {baseline: detection, from: segmentation/mine}
          # densenet: {baseline: densenet121}
