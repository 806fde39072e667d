"""The reader: bytes as people save them in, a typed table out."""
