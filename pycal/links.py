"""Link functions with their inverses and densities, as R's ``make.link`` gives them.

>>> from pycal import links
>>> float(links.logit(0.5)), float(links.probit.inverse(0)), float(links.logit.density(0))
(0.0, 0.5, 0.25)
"""

from pycal.numerics.links import LINKS, Link, make_link, power

logit = LINKS["logit"]
probit = LINKS["probit"]
cauchit = LINKS["cauchit"]
cloglog = LINKS["cloglog"]
identity = LINKS["identity"]
log = LINKS["log"]
sqrt = LINKS["sqrt"]
inverse = LINKS["inverse"]
inverse_square = LINKS["1/mu^2"]

__all__ = [
    "Link",
    "cauchit",
    "cloglog",
    "identity",
    "inverse",
    "inverse_square",
    "log",
    "logit",
    "make_link",
    "power",
    "probit",
    "sqrt",
]
