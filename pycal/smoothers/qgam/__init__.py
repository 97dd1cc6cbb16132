"""Smooth quantile regression on one predictor, by the method of R's qgam.

The method is from Fasiolo, Wood, Zaffran, Nedellec and Goude (2021), Fast calibrated additive quantile
regression. ``basis`` builds the spline, ``pilot`` fits the mean, ``bandwidth`` chooses how far to round the
pinball loss, ``reml`` fits the curve at one learning rate, ``fit`` calibrates that rate, and ``term_test``
asks whether the curve is flat.
"""
