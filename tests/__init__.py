import os

# Set before NumPy loads. Each pytest worker has one core, and the libraries' idle threads would spin on the other's.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
