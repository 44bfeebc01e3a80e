"""What `study` says."""

import pandas as pd

from cutline.decision.counts import Figures
from cutline.report.words import RANKINGS, weighted


def summary(sizes: pd.DataFrame, metrics: Figures, measure: str, weight: str | None) -> list[str]:
    trees = f"{sizes['trees'].min()} to {sizes['trees'].max()} trees"
    lines = [f"Means over {len(sizes)} forests of {trees}{weighted(weight)}:"]
    for metric, name in (RANKINGS | {"fbeta": measure, "precision": "precision", "recall": "recall"}).items():
        lines.append(f"  {name}: {metrics[f'{metric}_at_half']:.4f} at 0.5, {metrics[metric]:.4f} tuned")
    for metric, name in RANKINGS.items():
        at_half, tuned = metrics[f"spearman_{metric}_at_half"], metrics[f"spearman_{metric}"]
        lines.append(
            f"Rank correlation of {name} with {measure} across sizes: {at_half:.2f} at 0.5, {tuned:.2f} tuned."
        )
    return lines


def run_name(trees: int, measure: str, score: float) -> str:
    return f"{trees} trees {measure} {score:.3f}"
