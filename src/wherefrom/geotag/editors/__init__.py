"""The splices that put an estimate into a file's bytes, or take it out.

Metadata libraries write a whole block anew, which moves maker notes and reorders or drops what they do not
know. These editors leave every other byte as it is.
"""
