"""Who defaults on a credit card? A linear probability model, then logit and probit, on the Default data.

Run as ``python examples/binary_regression.py [FOLDER]``.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib import pyplot

import pycal
from pycal import links

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "examples/figures")
folder.mkdir(parents=True, exist_ok=True)


def save(ax, name):
    ax.figure.savefig(folder / f"{name}.png", dpi=110)
    pyplot.close(ax.figure)


def new_axes(**labels):
    _, ax = pyplot.subplots(figsize=(5.6, 4.8), layout="constrained")
    ax.set(**labels)
    return ax


def with_bounds(ax):
    """Mark the range that a probability must stay in."""
    for bound in (0, 1):
        ax.axhline(bound, color="grey", linewidth=0.8)
    return ax


customers = pycal.datasets.load("default")
customers["defaulted"] = (customers["default"] == "Yes").astype(int)
groups = dict(iter(customers.groupby("default", observed=True)))

# Defaulters owe more, but earn about the same.
ax = new_axes(xlabel="balance", ylabel="income", title="Income and balance")
for (name, group), marker in zip(groups.items(), "o^", strict=True):
    ax.scatter(group["balance"], group["income"], s=10, marker=marker, alpha=0.4, label=f"default = {name}")
ax.legend(loc="upper right")
save(ax, "default_income_and_balance")

ax = new_axes(xlabel="default", ylabel="balance", title="Balance by outcome")
ax.boxplot([group["balance"] for group in groups.values()], tick_labels=list(groups))
save(ax, "default_balance_by_outcome")

# A straight line gives many customers a negative probability.
linear = pycal.lm("defaulted ~ balance", customers)
print(linear.summary())
print(f"Negative fitted probabilities: {(linear.fitted_values < 0).sum()} of {linear.nobs}")
save(with_bounds(linear.plot()), "default_linear_probability")

# A distribution function maps any linear predictor into (0, 1).
eta = np.linspace(-5, 5, 501)
for link, distribution in ((links.logit, "logistic"), (links.probit, "normal")):
    ax = new_axes(xlabel="linear predictor", ylabel="probability", title=f"The {distribution} distribution")
    ax.plot(eta, link.inverse(eta))
    save(with_bounds(ax), f"{distribution}_distribution")
    ax = new_axes(xlabel="linear predictor", ylabel="density", title=f"The {distribution} density")
    ax.plot(eta, link.density(eta))
    save(ax, f"{distribution}_density")

balance = customers["balance"].sort_values()
for link in (links.logit, links.probit):
    fit = pycal.glm("defaulted ~ balance", customers, family="binomial", link=link)
    print(fit.summary(show_residuals=True))
    save(with_bounds(fit.plot()), f"default_{link.name}")

    # The inverse link of the linear predictor is the fitted probability. Standardising it first is a mistake.
    intercept, slope = fit.coefficients
    predictor = intercept + slope * balance
    by_hand = link.inverse(predictor)
    fitted = fit.fitted_values[balance.index]
    print(f"Largest gap from the probabilities by hand: {(fitted - by_hand).abs().max():.1e}")
    ax = new_axes(xlabel="balance", ylabel="probability of default", title=f"The {link.name} fit by hand")
    ax.plot(balance, fitted, linewidth=5, alpha=0.4, label="glm")
    ax.plot(balance, by_hand, "k--", label="inverse link of the predictor")
    if link is links.probit:
        standardised = (predictor - predictor.mean()) / predictor.std()
        ax.plot(balance, link.inverse(standardised), ":", label="standardised first (wrong)")
    ax.legend(loc="upper left", fontsize="small")
    save(with_bounds(ax), f"default_{link.name}_by_hand")
