"""Methods by name: train, save, load and locate."""
