"""What ``calibrate`` and ``validate`` share: drawing resamples, refitting, and correcting for optimism."""
