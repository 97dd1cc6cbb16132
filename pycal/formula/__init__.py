"""R's formula language: from text and a data frame to the numeric columns of a model."""
