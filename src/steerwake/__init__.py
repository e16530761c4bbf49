"""Driver fatigue from a vehicle's own signals. The Python API is in steerwake.edge."""
