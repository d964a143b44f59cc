"""The HTTP API of `wherefrom serve`."""
