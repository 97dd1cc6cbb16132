"""What R's Hmisc package says of the data before any model is fitted."""
