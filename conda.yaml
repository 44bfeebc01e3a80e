# Everything is under pip, so that `--env-manager uv` and `virtualenv` can read this file too.
name: cutline
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - chardet>=7.8,<8
      - filelock>=3.16
      - gitpython>=3.1.9,<3.3
      - jinja2>=3.1,<4
      - joblib>=1.4,<2
      - liac-arff>=2.5,<3
      - matplotlib>=3.10,<4
      - mlflow>=3.19,<4
      - numpy>=2.2,<3
      - optuna>=5.1,<6
      - pandas>=3.0,<4
      - pillow>=11
      - pyarrow>=21
      - pydantic>=2.11,<3
      - python-calamine>=0.12,<1
      - python-dateutil>=2.9,<3
      - pyyaml>=6,<7
      - requests>=2.32,<3
      - scikit-learn>=1.9,<1.14
      - scipy>=1.15,<2
      - skops>=0.16,<1
      - sqlalchemy>=2,<3
      - threadpoolctl>=3.5,<4
      - tqdm>=4.66,<5
      - xgboost>=3.2,<4
