"""How well a monitor does on drivers that training never saw, and the reports."""
