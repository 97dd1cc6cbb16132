"""Anyone's model, or plain outcomes and predictions, in the one form that the diagnostics take."""
