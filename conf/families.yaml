# The model families and their search spaces. A `families` section in your own settings file is
# merged over this one, so it need hold only what differs.
#
#   estimator   xgboost, xgboost_forest, logistic, or the import path of a scikit-learn classifier
#   default     false leaves the family out unless search.families names it
#   fixed       parameters that are not searched: the model's, or a feature step's such as `paired`
#   space       a range {low, high, log} (of whole numbers if both ends are), or a list of choices
#               Where a table has text or codes, the parameters `text` and `codes` join it as [true, false]
#   starts      settings to try before Optuna takes over; these trials are never pruned
#   max_rows    on a larger table, train on a sample of this size
families:
  xgboost:
    estimator: xgboost
    # The number of trees is not searched: boosting stops when the validation loss does.
    fixed: &trees {max_rounds: 1000, max_cat_to_onehot: 8, max_cat_threshold: 8}
    space: &boosting
      max_depth: {low: 2, high: 9}
      learning_rate: {low: 0.08, high: 0.25, log: true}
      min_child_weight: {low: 0.2, high: 10.0, log: true}
      subsample: {low: 0.6, high: 1.0}
      colsample_bynode: {low: 0.2, high: 1.0}
      reg_lambda: {low: 0.3, high: 20.0, log: true}
    starts:
      - {max_depth: 4, learning_rate: 0.1, min_child_weight: 1, subsample: 0.85, colsample_bynode: 0.9, reg_lambda: 4}
      - {max_depth: 7, learning_rate: 0.1, min_child_weight: 0.7, subsample: 0.8, colsample_bynode: 0.4, reg_lambda: 4}
      - {max_depth: 2, learning_rate: 0.18, min_child_weight: 0.7, subsample: 0.9, colsample_bynode: 0.6, reg_lambda: 2}

  # Boosted trees that also get the ratio, difference and product of every two of the `paired` strongest numbers.
  xgboost_pairs:
    estimator: xgboost
    max_rows: 30000
    fixed: {<<: *trees, paired: 5}
    space: *boosting
    starts:
      - {max_depth: 4, learning_rate: 0.1, min_child_weight: 1, subsample: 0.85, colsample_bynode: 0.5, reg_lambda: 4}

  xgboost_forest:
    estimator: xgboost_forest
    max_rows: 30000
    # Under squared error each leaf holds its share of positives, as in a classic forest.
    fixed: {n_estimators: 60, objective: "reg:squarederror", max_bin: 64}
    space:
      max_depth: {low: 5, high: 11}
      min_child_weight: {low: 1.0, high: 20.0, log: true}
      subsample: {low: 0.4, high: 0.8}
      colsample_bynode: {low: 0.15, high: 0.6}
    starts:
      - {max_depth: 9, min_child_weight: 3, subsample: 0.63, colsample_bynode: 0.35}

  logistic:
    estimator: logistic
    max_rows: 30000
    fixed: {max_iter: 300}
    space:
      C: {low: 0.005, high: 10.0, log: true}
      splines: [true, false]   # lets the effect of each number bend
    starts:
      - {C: 0.2, splines: true}
      - {C: 0.05, splines: false}

  # Logistic regression on random Fourier features, which stand in for a Gaussian kernel.
  kernel:
    estimator: logistic
    max_rows: 20000
    fixed: {max_iter: 300, waves: 300}
    space:
      C: {low: 0.3, high: 100.0, log: true}
      gamma: {low: 0.1, high: 3.0, log: true}
    starts:
      - {C: 8, gamma: 0.8}

  random_forest:
    estimator: sklearn.ensemble.RandomForestClassifier
    default: false
    max_rows: 50000
    fixed: {n_estimators: 100, criterion: entropy}
    space:
      min_samples_leaf: {low: 2, high: 30, log: true}
      max_features: {low: 0.1, high: 0.6}

  extra_trees:
    estimator: sklearn.ensemble.ExtraTreesClassifier
    default: false
    max_rows: 50000
    fixed: {n_estimators: 100, criterion: entropy}
    space:
      min_samples_leaf: {low: 2, high: 30, log: true}
      max_features: {low: 0.2, high: 0.8}

  # A linear SVM. Its scores are margins, which calibration turns into probabilities.
  sgd:
    estimator: sklearn.linear_model.SGDClassifier
    default: false
    fixed: {max_iter: 1000, average: true}
    space:
      alpha: {low: 0.0001, high: 0.1, log: true}
      loss: [hinge, modified_huber]
