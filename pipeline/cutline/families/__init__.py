"""One file for each family of models, behind the interface in `family`."""

from pkgutil import resolve_name

from cutline.families.family import Family

# By the name that the setting `estimator` gives. Any other name is the import path of a scikit-learn classifier.
REGISTERED = {
    "xgboost": "boosting:Boosting",
    "xgboost_forest": "forest:Forest",
    "logistic": "logistic:Logistic",
}


def family_of(estimator: str) -> Family:
    place = REGISTERED.get(estimator, "estimator:AnyEstimator")
    return resolve_name(f"{__name__}.{place}")(estimator)
