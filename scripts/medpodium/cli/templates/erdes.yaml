# A config for ERDES, retinal detachment in eye ultrasound. As it stands it runs on made-up data:
#
#   medpodium check my.yaml
#   medpodium run --configfile my.yaml
#
# A relative path starts at this file. Take the # off the lines that you want.
seed: 0
benchmarks:
  erdes:
    data: demo # or `download`, a folder or an archive
    # roi: {weights: published} # only for raw clips: the released ones are cropped already
    tasks:
      # Also non_rd_vs_rd, pvd_vs_rd, normal_vs_pvd and macula_detached_vs_intact.
      normal_vs_rd:
        methods:
          majority: {baseline: majority}
          # A table of `case` and `probability`, the chance of a detachment.
          mine: {predictions: "demo:careful"}
          # The paper's networks: resnet3d, senet, unet3d, unetplusplus, vnet, swinunetr, unetr, vit.
          # published: {baseline: unet3d, weights: published}
          # trained: {baseline: unet3d, seeds: [0, 1, 2]}
          # Your own network, trained on the audited split.
          # new: {baseline: "my_net.py:Net"}
          # A finished model.
          # exported: {onnx: mine.onnx, input: preprocessed, mean: 0, std: 1, output: logits}
