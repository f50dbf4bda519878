"""Write fitted scikit-learn trees as one ONNX graph, with an output for each label."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper
from scipy.special import logit
from sklearn.ensemble import GradientBoostingClassifier


def export_trees(models: Sequence[Any], path: Path) -> None:
    """`models` are binary classifiers of one kind."""
    boosted = isinstance(models[0], GradientBoostingClassifier)
    trees = [(label, *tree) for label, model in enumerate(models) for tree in _trees(model)]
    table: dict[str, list[Any]] = defaultdict(list)
    for number, (label, tree, values) in enumerate(trees):
        is_leaf = tree.children_left < 0
        leaves = np.flatnonzero(is_leaf)
        # scikit-learn compares in 64 bits, so rounding a threshold up could change a branch.
        limits = tree.threshold.astype(np.float32)
        limits = np.where(limits > tree.threshold, np.nextafter(limits, -np.inf), limits)
        columns = {
            "nodes_treeids": np.full(tree.node_count, number),
            "nodes_nodeids": np.arange(tree.node_count),
            "nodes_modes": np.where(is_leaf, "LEAF", "BRANCH_LEQ"),
            "nodes_featureids": tree.feature.clip(min=0),
            "nodes_values": limits,
            "nodes_truenodeids": tree.children_left.clip(min=0),
            "nodes_falsenodeids": tree.children_right.clip(min=0),
            "target_treeids": np.full(len(leaves), number),
            "target_nodeids": leaves,
            "target_ids": np.full(len(leaves), label),
            "target_weights": values[leaves],
        }
        for name, column in columns.items():
            table[name] += column.tolist()
    starts = [float(logit(model.init_.class_prior_[1])) if boosted else 0.0 for model in models]
    nodes = [
        helper.make_node(
            "TreeEnsembleRegressor",
            ["features"],
            ["sums"],
            domain="ai.onnx.ml",
            n_targets=len(models),
            base_values=starts,
            **table,  # type: ignore[arg-type]
        ),
        helper.make_node("Sigmoid" if boosted else "Identity", ["sums"], ["scores"]),
    ]
    features, scores = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["rows", width])
        for name, width in (("features", models[0].n_features_in_), ("scores", len(models)))
    )
    graph = helper.make_graph(nodes, path.stem, [features], [scores])
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)


def _trees(model: Any) -> list[tuple[Any, Any]]:
    """Each tree, and what each of its nodes adds to the label's sum."""
    if isinstance(model, GradientBoostingClassifier):
        trees = [stage[0].tree_ for stage in model.estimators_]
        return [(tree, tree.value[:, 0, 0] * model.learning_rate) for tree in trees]
    trees = [member.tree_ for member in getattr(model, "estimators_", [model])]
    return [(tree, tree.value[:, 0, 1] / len(trees)) for tree in trees]
