"""From a data set to a model: selection, the search and the network."""
