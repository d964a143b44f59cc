"""Published methods, with the same contract as `fusion`."""
