"""Runs users' Python rewards for rollscore, on the standard library alone. src/hosts/protocol.ts is the protocol."""
