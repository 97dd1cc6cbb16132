"""R's answers kept as JSON files, so that checks run where there is no R."""
