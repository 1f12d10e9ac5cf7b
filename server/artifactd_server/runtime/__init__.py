"""Running as a process: listeners, signals, workers and probes."""
