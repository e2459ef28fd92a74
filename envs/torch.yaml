channels:
  - conda-forge
dependencies:
  - python=3.12.15
  - numpy=2.5.4
  - pandas=3.0.6
  - pydantic=2.14.1
  - simpleitk=2.5.6
  - py-opencv=4.13.0=headless*
  - pillow=12.3.0
  - python-isal=1.8.0
  - pytorch-cpu=2.10.0
  - safetensors=0.8.0
