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
  - numba=0.68.0
  - jinja2=3.1.6
  - onnxruntime=1.24.2
