"""One file a format: the splices that put a stamp into its bytes, or take it out.

Metadata libraries write a whole block anew, which moves maker notes and reorders or drops what they do not
know. These editors leave every other byte as it is.
"""
