"""Ask, run, tell: trials that Optuna proposes and threads or Dask run, their blend, and the winner."""
