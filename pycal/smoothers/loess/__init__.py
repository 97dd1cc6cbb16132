"""R's ``loess``: local polynomial regression (Cleveland and Grosse, 1991)."""
