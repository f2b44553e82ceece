"""The certificate format and its proof rules. Imports no solver and nothing else of the package."""
