"""Every calibration diagnostic in one call, as text, JSON or a web page."""
