"""A loopback stand-in for the model APIs, shared by the tests and the benchmarks. Its replies are scripted."""
