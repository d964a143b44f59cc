"""The gazetteers that a user adds: reading them, keeping them, and merging them with the packaged one."""
