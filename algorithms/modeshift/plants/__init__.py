"""Simulated plants, for the demo, tests and benchmarks."""
