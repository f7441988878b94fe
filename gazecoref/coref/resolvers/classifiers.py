"""The paper's four pair classifiers, behind scikit-learn's `fit` and `decision_function`.

Each is fitted by its own library and kept as plain arrays, so predicting needs only NumPy.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gazecoref.errors import import_extra

Matrix = NDArray[np.float32]
Labels = NDArray[np.bool_]
Arrays = Mapping[str, NDArray[Any]]

_KERNEL_ROWS = 128  # Few enough for their kernel values to stay in the processor's cache.


@dataclass
class Classifier(ABC):
    """Takes a table [pairs, features] of 0 and 1, and scores coreferent pairs above 0."""

    random_state: int = 0
    arrays_: Arrays = field(default_factory=dict, repr=False)

    def fit(self, features: Matrix, labels: Labels) -> Self:
        """Fit, and keep the result as `arrays_`."""
        self.arrays_ = self.export(self.fit_library(features, labels), features)
        return self

    @abstractmethod
    def fit_library(self, features: Matrix, labels: Labels) -> Any:
        """Return the library's own fitted model."""

    @abstractmethod
    def export(self, fitted: Any, features: Matrix) -> Arrays:
        """Return the arrays of a library's model that was fitted to `features`."""

    def decision_function(self, features: NDArray[np.floating]) -> NDArray[np.floating]:
        """Return a score per pair, in the precision of `features`; by default, a linear one."""
        return features @ self.arrays_["weights"] + self.arrays_["bias"]


def _linear(weights: NDArray[Any], bias: float) -> Arrays:
    return {"weights": weights.astype(np.float32), "bias": np.array(bias, np.float32)}


def _fit_libsvm(features: Matrix, labels: Labels, options: str) -> Any:
    libsvm = import_extra("libsvm.svmutil", extra="train", purpose="Training an SVM")
    # With the labels -1 and 1, libsvm always gives the class 1 the positive side.
    signs = np.where(labels, 1.0, -1.0)
    rows = sparse.csr_matrix(features, dtype=np.float64)
    return libsvm.svm_train(signs, rows, f"-q -m 1000 {options}")


def _support(fitted: Any, features: Matrix) -> tuple[Matrix, NDArray[np.float64], float]:
    """Return the support vectors, their coefficients and the bias."""
    vectors = features[np.array(fitted.get_sv_indices()) - 1]
    return vectors, np.ravel(fitted.get_sv_coef()), -fitted.rho[0]


@dataclass
class LinearSvm(Classifier):
    """A linear support vector machine, by libsvm."""

    cost: float = 0.05

    def fit_library(self, features: Matrix, labels: Labels) -> Any:
        return _fit_libsvm(features, labels, f"-t 0 -c {self.cost}")

    def export(self, fitted: Any, features: Matrix) -> Arrays:
        vectors, coefficients, bias = _support(fitted, features)
        return _linear(coefficients @ vectors, bias)


@dataclass
class RbfSvm(Classifier):
    """A support vector machine with a Gaussian kernel, by libsvm."""

    cost: float = 2.0
    gamma: float = 0.04

    def fit_library(self, features: Matrix, labels: Labels) -> Any:
        return _fit_libsvm(features, labels, f"-t 2 -c {self.cost} -g {self.gamma}")

    def export(self, fitted: Any, features: Matrix) -> Arrays:
        vectors, coefficients, bias = _support(fitted, features)
        distinct, which = np.unique(vectors.astype(np.uint8), axis=0, return_inverse=True)
        merged = np.bincount(which.ravel(), coefficients)
        return {**_linear(merged, bias), "vectors": distinct, "gamma": np.array(self.gamma)}

    def decision_function(self, features: NDArray[np.floating]) -> NDArray[np.floating]:
        # exp(-g|x - v|²) = exp(-g|x|²) exp(2g x·v) exp(-g|v|²), and |x|² is the sum of 0s and 1s.
        gamma, vectors = float(self.arrays_["gamma"]), self.arrays_["vectors"]
        precision = np.promote_types(features.dtype, np.float32)
        weights = (self.arrays_["weights"] * np.exp(-gamma * vectors.sum(axis=1))).astype(precision)
        scaled = np.ascontiguousarray(vectors.T, precision) * (2 * gamma)
        sums = np.empty(len(features), precision)
        for start in range(0, len(features), _KERNEL_ROWS):
            rows = features[start : start + _KERNEL_ROWS]
            used = rows.any(axis=0)
            kernel = rows[:, used] @ scaled[used]
            sums[start : start + _KERNEL_ROWS] = np.exp(kernel, out=kernel) @ weights
        return sums * np.exp(-gamma * features.sum(axis=1)) + self.arrays_["bias"]


@dataclass
class NaiveBayes(Classifier):
    """Bernoulli Naive Bayes, by scikit-learn. The score is the log odds."""

    def fit_library(self, features: Matrix, labels: Labels) -> Any:
        from sklearn.naive_bayes import BernoulliNB

        return BernoulliNB(binarize=None).fit(features, labels)

    def export(self, fitted: Any, features: Matrix) -> Arrays:
        present = fitted.feature_log_prob_
        absent = np.log1p(-np.exp(present))
        bias = np.diff(fitted.class_log_prior_ + absent.sum(axis=1))[0]
        return _linear(np.diff(present - absent, axis=0)[0], bias)


@dataclass
class Network(Classifier):
    """One hidden layer of rectified units, by Keras. The score is the log odds."""

    units: int = 96
    epochs: int = 5
    dropout: float = 0.5
    batch: int = 256

    def fit_library(self, features: Matrix, labels: Labels) -> Any:
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")  # Else it reports on absent GPUs.
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # Its sums have no fixed order.
        keras = import_extra("keras", extra="train", purpose="Training the network")
        keras.utils.set_random_seed(self.random_state)
        model = keras.Sequential(
            [
                keras.Input((features.shape[1],)),
                keras.layers.Dense(self.units, activation="relu"),
                keras.layers.Dropout(self.dropout),
                keras.layers.Dense(1),
            ]
        )
        # A small corpus gets smaller batches, so that it too gets enough steps to learn.
        batch = int(np.clip(len(features) // 100, 8, self.batch))
        steps = self.epochs * -(-len(features) // batch)
        model.compile(
            keras.optimizers.AdamW(keras.optimizers.schedules.CosineDecay(0.003, steps), 0.1),
            keras.losses.BinaryCrossentropy(from_logits=True),
            steps_per_execution=32,
        )
        model.fit(features, labels.astype(np.float32), batch, self.epochs, verbose=0)
        return model

    def export(self, fitted: Any, features: Matrix) -> Arrays:
        hidden, hidden_bias, weights, bias = fitted.get_weights()
        return {"hidden": hidden, "hidden_bias": hidden_bias, **_linear(weights[:, 0], bias[0])}

    def decision_function(self, features: NDArray[np.floating]) -> NDArray[np.floating]:
        hidden = features @ self.arrays_["hidden"]
        hidden += self.arrays_["hidden_bias"]
        return super().decision_function(np.maximum(hidden, 0, out=hidden))


CLASSIFIERS: dict[str, type[Classifier]] = {
    "svm-rbf": RbfSvm,
    "svm-linear": LinearSvm,
    "naive-bayes": NaiveBayes,
    "mlp": Network,
}
