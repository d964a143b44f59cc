"""The sources of evidence. Each is one file behind the protocol in `wherefrom.fusion.evidence`."""
