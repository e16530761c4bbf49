"""The C core's sources."""
