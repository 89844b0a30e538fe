"""Runs users' Python rewards, on the standard library alone. src/workers/processes/protocol.ts is the protocol."""
