"""The C core, with types. Only the modules of this package touch cffi, which mypy cannot check."""
