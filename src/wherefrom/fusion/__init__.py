"""The default method: sources propose places, a ranker picks one, and a calibration gives its radius."""
