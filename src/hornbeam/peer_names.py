"""What XGBoost, LightGBM, CatBoost and scikit-learn call things."""


def _by_word(words: dict[str, str]) -> dict[str, str]:
    return {word: value for value, listed in words.items() for word in listed.split()}


# Their parameters and data arguments, with hornbeam's name for each.
NAMES = _by_word(
    {
        "loss": "objective loss_function obj",
        "n_estimators": "num_boost_round num_iterations num_round num_rounds num_trees iterations "
        "max_iter",
        "learning_rate": "eta shrinkage_rate",
        "initial_margin": "base_score",
        "max_depth": "depth",
        "max_leaves": "num_leaves max_leaf_nodes",
        "min_samples_leaf": "min_data_in_leaf min_data min_child_samples",
        "min_samples_category": "min_data_per_group",
        "min_child_weight": "min_sum_hessian_in_leaf",
        "reg_lambda": "lambda lambda_l2 l2_leaf_reg l2_regularization",
        "reg_alpha": "alpha lambda_l1",
        "reg_gamma": "gamma min_split_loss min_split_gain min_gain_to_split",
        "subsample": "bagging_fraction",
        "colsample": "colsample_bytree colsample_bylevel colsample_bynode feature_fraction "
        "feature_fraction_bynode max_features rsm",
        "leaf_smoothing": "path_smooth",
        "max_step": "max_delta_step",
        "threshold_stride": "extra_trees",
        "split_noise": "random_strength",
        "symmetric": "grow_policy",
        "vector_leaves": "multi_strategy",
        "max_bins": "max_bin border_count tree_method",
        "categorical": "categorical_feature categorical_features cat_features",
        "text": "text_features",
        "monotone": "monotone_constraints monotonic_cst",
        "interactions": "interaction_constraints interaction_cst",
        "class_weight": "class_weights auto_class_weights scale_pos_weight is_unbalance",
        "offset": "base_margin init_score baseline",
        "group": "qid group_id",
        "init_model": "xgb_model",
        "sample_weight": "weight",
        "eval_set": "evals valid_sets eval_X eval_y",
        "early_stopping_rounds": "early_stopping early_stopping_round n_iter_no_change od_wait",
        "metric": "eval_metric scoring feval custom_metric",
        "random_state": "seed random_seed",
        "n_jobs": "nthread num_threads thread_count",
        "verbose": "verbosity verbose_eval metric_period",
    }
)

# What a reader must know besides, by hornbeam's name.
DIFFERENCES = {
    "reg_gamma": "which is half of the peer's value",
    "initial_margin": "which is given before the link",
    "colsample": "which draws for each split",
    "split_noise": "which is a share of the gain, from 0 to 1",
    "monotone": "which is a dict by column name, or by position for an array",
    "metric": "of which the first decides when to stop",
    "eval_set": "which is a list of pairs (X, y)",
}

_IN_EVAL_SET = "give each set as a dict, as in eval_set={{'X': X, 'y': y, '{}': values}}"
# What hornbeam has no name for, with what to do instead.
ADVICE = _by_word(
    {
        "drop it, as the classes come from y": "num_class classes_count",
        "drop it, as subsample draws anew in each round": "bagging_freq subsample_freq "
        "bootstrap_type sampling_method bagging_temperature",
        "drop it, as random_state seeds every draw, and a fit always repeats": "bagging_seed "
        "feature_fraction_seed data_random_seed deterministic",
        "drop it, as hornbeam trains on the CPU": "device device_type task_type devices gpu_id "
        "predictor",
        "drop it, as there is no DART, GOSS, random forest or linear model": "boosting "
        "boosting_type booster data_sample_strategy linear_tree num_parallel_tree",
        "drop it, as text and category columns need no preparation": "enable_categorical "
        "feature_types cat_smooth cat_l2 max_cat_threshold max_cat_to_onehot one_hot_max_size",
        "drop it, and mark missing values as NaN or None": "missing use_missing zero_as_missing "
        "nan_mode",
        "drop it, as the names come from a frame's columns": "feature_name feature_names",
        "drop it, and choose with model.importance(kind)": "importance_type",
        "drop it, as early stopping always cuts the model at its best round": "use_best_model "
        "od_type",
        "drop it, as the first metric decides when to stop": "first_metric_only",
        "drop it, and wrap a metric of your own in hb.metrics.higher_is_better": "maximize",
        "drop it, as the sets are named valid_0, valid_1 and so on": "eval_names valid_names",
        "drop it, and read model.history or an estimator's evals_result_": "evals_result",
        "drop it, and call hb.plot.learning_curve(model)": "plot",
        "drop it, as class_weight applies to eval_set too": "eval_class_weight",
        "drop it, as verbose alone decides what is shown": "silent logging_level",
        "drop it, as hornbeam has no need of it": "use_label_encoder validate_parameters "
        "force_col_wise force_row_wise subsample_for_bin boost_from_average feature_pre_filter "
        "allow_writing_files train_dir keep_training_booster",
        "it goes in the loss, as in loss='tweedie(1.2)'": "tweedie_variance_power",
        "it goes in the loss, as in loss='quantile(0.9)'": "quantile_alpha",
        "it goes in the loss, as in loss='lambdarank(5)'": "eval_at ndcg_eval_at",
        "list those in metric, after the one that decides when to stop": "custom_loss",
        "hb.cross_validate takes it as folds": "nfold fold_count",
        _IN_EVAL_SET.format("sample_weight"): "eval_sample_weight sample_weight_eval_set",
        _IN_EVAL_SET.format("offset"): "eval_init_score base_margin_eval_set",
        _IN_EVAL_SET.format("group") + ", with a query id for each row": "eval_group eval_qid",
    }
)

# These two are in lower case, and are looked up so.
LOSSES = _by_word(
    {
        "squared_error": "squared_error reg:squarederror reg:linear regression regression_l2 l2 "
        "mse rmse multirmse",
        "absolute_error": "absolute_error reg:absoluteerror regression_l1 l1 mae",
        "huber": "huber",
        "quantile": "reg:quantileerror quantile multiquantile",
        "poisson": "count:poisson poisson",
        "gamma": "reg:gamma gamma",
        "tweedie": "reg:tweedie tweedie",
        "log_loss": "binary:logistic reg:logistic multi:softprob multi:softmax binary multiclass "
        "softmax cross_entropy xentropy logloss crossentropy multilogloss log_loss",
        "lambdarank": "rank:ndcg lambdarank lambdamart",
        "cox": "survival:cox cox",
        "aft": "survival:aft survivalaft",
        "normal": "rmsewithuncertainty",
    }
)
METRICS = _by_word(
    {
        "rmse": "rmse l2 mse l2_root multirmse neg_mean_squared_error neg_root_mean_squared_error",
        "mae": "mae l1 neg_mean_absolute_error",
        "mape": "mape neg_mean_absolute_percentage_error",
        "huber": "huber",
        "pinball": "pinball quantile",
        "poisson_deviance": "poisson_deviance poisson poisson-nloglik",
        "gamma_deviance": "gamma_deviance gamma gamma-deviance gamma-nloglik",
        "tweedie_deviance": "tweedie_deviance tweedie",
        "log_loss": "log_loss logloss mlogloss binary_logloss multi_logloss multiclass "
        "cross_entropy crossentropy neg_log_loss",
        "brier": "brier brierscore neg_brier_score",
        "accuracy": "accuracy error merror binary_error multi_error",
        "f1": "f1 f1_macro",
        "auc": "auc roc_auc roc_auc_ovr",
        "average_precision": "average_precision aucpr prauc",
        "ndcg": "ndcg",
        "cox": "cox-nloglik",
        "aft": "aft-nloglik",
    }
)
