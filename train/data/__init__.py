"""What training learns from: trip lists, labels, imports and the simulator."""
