"""A map of nodes, as a picture and as a page."""
