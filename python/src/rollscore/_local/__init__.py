"""A server that this process starts and owns."""
