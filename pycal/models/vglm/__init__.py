"""Multinomial and ordinal regression, as ``VGAM::vglm``."""
