"""Many files at once: inputs, output names, running and outcomes."""
