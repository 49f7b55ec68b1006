"""The fields that XGBoost's models are known to have, by the object that holds them."""

NEWEST_MAJOR_VERSION = 3

# These are for training, and no prediction depends on them.
_OBJECTIVE_SETTINGS = {
    "reg_loss_param": "scale_pos_weight",
    "poisson_regression_param": "max_delta_step",
    "tweedie_regression_param": "tweedie_variance_power",
    "softmax_multiclass_param": "num_class",
    "pseudo_huber_param": "huber_slope",
    "pseduo_huber_param": "huber_slope",  # as XGBoost 1.6 spells it
    "quantile_loss_param": "quantile_alpha",
    "expectile_loss_param": "expectile_alpha",
    "aft_loss_param": "aft_loss_distribution aft_loss_distribution_scale",
    "lambda_rank_param": "fix_list_weight num_pairsample",
    "lambdarank_param": "lambdarank_bias_norm lambdarank_normalization lambdarank_pair_method "
    "lambdarank_num_pair_per_sample lambdarank_score_normalization lambdarank_unbiased "
    "ndcg_exp_gain",
}

FIELDS = _OBJECTIVE_SETTINGS | {
    "": "learner version",
    "learner": "attributes feature_names feature_types gradient_booster learner_model_param "
    "objective",
    "learner_model_param": "base_score boost_from_average num_class num_feature num_target",
    "objective": " ".join(["name ti+ tj-", *_OBJECTIVE_SETTINGS]),
    "gradient_booster": "name model gbtree weight_drop",
    "gbtree": "name model",
    "model": "cats gbtree_model_param iteration_indptr tree_info trees weight_drop",
    "gbtree_model_param": "num_parallel_tree num_trees size_leaf_vector",
    "cats": "enc feature_segments sorted_idx",
    "enc": "offsets type values utf8_bytes",
    "trees": "id tree_param left_children right_children parents leaf_child_counts split_indices "
    "split_conditions split_type default_left base_weights leaf_weights loss_changes sum_hessian "
    "categories categories_nodes categories_segments categories_sizes",
    "tree_param": "num_deleted num_feature num_nodes size_leaf_vector",
}
