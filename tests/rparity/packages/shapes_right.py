from dataclasses import dataclass

import numpy as np
from scipy import stats

import pycal


def trimmed_mean(x, trim=0.2, na_rm=False):
    return stats.trim_mean(x[~np.isnan(x)] if na_rm else x, trim)


def roll_max(x: list[float], window_size: int = 2):
    if window_size < 1:
        raise ValueError("window_size must be at least 1")
    return [max(x[max(0, i - window_size + 1) : i + 1]) for i in range(len(x))]


def total(*values, lambda_=1):
    return lambda_ * sum(map(np.sum, values))


def label(x, digits=2):
    return [f"{value:.{digits}f} ({int(100 * value / x.sum())}%)" for value in x]


@dataclass
class Circle:
    radius: float
    unit_name: str = "cm"

    def __str__(self):
        return f"A circle of radius {self.radius:g}"

    def summary(self):
        return {"diameter": 2 * self.radius, "area": area(self)}


def area(shape, scale=1):
    if not isinstance(shape, Circle):
        raise TypeError("not a shape")
    return np.pi * (scale * shape.radius) ** 2


def boot_mean(x, times=5, *, rng: pycal.Rng):
    return [rng.sample(x, replace=True).mean() for _ in range(times)]


def noisy(n, seed):
    return pycal.Rng(seed).runif(n)


def by_group(data):
    return data.groupby("g", as_index=False).y.mean().sort_values("y", ascending=False)


def days_between(start, end):
    return (end - start).days


def grade(score):
    return np.where(score >= 50, "pass", "fail")


def rescale(x, by="sd"):
    return x / {"sd": x.std(ddof=1), "range": np.ptp(x), "none": 1}[by]


def check_positive(x):
    if np.any(x <= 0):
        raise ValueError("not positive")


def cube_root(x):
    return np.cbrt(x)


class Money:
    def __init__(self, amount):
        self.amount = round(amount, 2)

    @property
    def currency(self):
        return "EUR"


def moments(x):
    mean = x.mean()
    return {"third": np.mean(x**3) - 3 * mean * np.mean(x**2) + 2 * mean**3, "tail": stats.norm.sf(x)}


def unused(x):
    return x
