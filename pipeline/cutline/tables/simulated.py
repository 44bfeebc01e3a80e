"""The simulated table of the demo and the forest study."""

import pandas as pd


def simulated_table() -> pd.DataFrame:
    """5,000 rows and 20 features, with about 10% positives in the column `label`."""
    from sklearn.datasets import make_classification

    features, label = make_classification(
        5000, 20, n_informative=8, weights=[0.9], flip_y=0.05, class_sep=0.8, random_state=0
    )
    return pd.DataFrame(features, columns=[f"x{place}" for place in range(1, 21)]).assign(label=label)
