# torch.yaml for a GPU. PyTorch's own wheels bring the CUDA libraries, and need only a driver.
# What depends on PyTorch comes from pip too, or conda would add a second PyTorch for the CPU.
channels:
  - conda-forge
dependencies:
  - python=3.12.15
  - numpy=2.5.4
  - pandas=3.0.6
  - pydantic=2.14.1
  - scipy=1.18.1
  - simpleitk=2.5.6
  - py-opencv=4.13.0=headless*
  - pillow=12.3.0
  - python-isal=1.8.0
  - av=17.0.0
  - pydicom=3.0.2
  - gdcm=3.2.4
  - safetensors=0.8.0
  - einops=0.8.2
  - huggingface_hub=1.32.0
  - pip
  - pip:
      - torch==2.10.0
      - torchvision==0.25.0
      - timm==1.0.27
      - monai==1.5.2
      - segmentation-models-pytorch==0.5.0
