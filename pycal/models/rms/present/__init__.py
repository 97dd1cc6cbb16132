"""rms's ways of presenting a fit: effects, prediction grids, contrasts and nomograms."""
