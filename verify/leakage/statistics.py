"""Welch's t and Pearson's correlation for every sample, gathered one trace at a time."""

from __future__ import annotations

from math import sqrt, tanh
from statistics import NormalDist

import numpy as np

from kummergen.verify.leakage.traces import Array

FALSE_ALARMS = 1e-3  # the chance that a test flags any sample at all, if nothing leaks


class Moments:
    def __init__(self) -> None:
        self.count = 0
        self._sums: Array = np.zeros(())
        self._squares: Array = np.zeros(())

    def add(self, trace: Array) -> None:
        values = trace.astype(np.float64)
        self.count += 1
        self._sums, self._squares = self._sums + values, self._squares + values * values

    @property
    def mean(self) -> Array:
        return self._sums / self.count

    @property
    def variance(self) -> Array:
        """The sums are of small integers, and exact, so a constant sample gives just 0."""
        excess: Array = self.count * self._squares - self._sums**2
        return excess / (self.count * (self.count - 1))


class Correlation:
    """Between predictions and samples, whose shapes broadcast."""

    def __init__(self) -> None:
        self._x, self._y = Moments(), Moments()
        self._products: Array = np.zeros(())

    def add(self, predictions: Array, samples: Array) -> None:
        self._x.add(predictions)
        self._y.add(samples)
        self._products = self._products + predictions.astype(np.float64) * samples

    def coefficients(self) -> Array:
        """0 where either side is constant."""
        x, y = self._x, self._y
        covariance = (self._products - x.count * x.mean * y.mean) / (x.count - 1)
        spread = np.sqrt(x.variance * y.variance)
        found: Array = np.where(spread > 0, covariance / np.where(spread > 0, spread, 1), 0)
        return found


def welch(first: Moments, second: Moments) -> Array:
    """|t|. Two constants give 0 if they are equal, and else infinity."""
    gap = np.abs(first.mean - second.mean)
    error = np.sqrt(first.variance / first.count + second.variance / second.count)
    if_constant = np.where(gap > 0, np.inf, 0)
    found: Array = np.where(error > 0, gap / np.where(error > 0, error, 1), if_constant)
    return found


def _normal_limit(tests: int) -> float:
    """Two-sided, with Bonferroni's correction for the number of tests."""
    return -NormalDist().inv_cdf(FALSE_ALARMS / (2 * tests))


def t_limit(tests: int, traces_each: int) -> float:
    """Student's quantile, by the first terms of its expansion, for the least degrees of freedom."""
    z, freedom = _normal_limit(tests), traces_each - 1
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)


def correlation_limit(tests: int, traces: int) -> float:
    """Returns the largest correlation that chance explains, by Fisher's transformation."""
    return tanh(_normal_limit(tests) / sqrt(traces - 3))
