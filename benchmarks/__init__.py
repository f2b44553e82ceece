"""Every job timed beside its peers: `python -m benchmarks [filter] [--quick]`."""
