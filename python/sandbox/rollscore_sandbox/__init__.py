"""What runs inside a sandbox. It needs only the standard library. src/sandbox/protocol.ts says what it must do."""
