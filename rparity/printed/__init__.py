"""Comparing printouts: numbers to the precision shown, paired by the words around them."""
