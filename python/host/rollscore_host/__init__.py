"""Runs users' Python rewards for rollscore, on the standard library alone. src/workers/processes/protocol.ts is the protocol."""
