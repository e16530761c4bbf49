"""Data sets, selection, search, the network and its evaluation."""
