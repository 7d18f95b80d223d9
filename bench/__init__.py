"""plait's benchmarks. `make bench` runs bench.race."""
