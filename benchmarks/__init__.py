"""Vitrina's benchmarks: `python -m benchmarks --help`. Everything runs on loopback, against a scripted model."""
