"""The monitor as a service in a vehicle. docs/fleet.md is the guide."""
