"""Tests, intervals and selection, each written once for every kind of fit."""
