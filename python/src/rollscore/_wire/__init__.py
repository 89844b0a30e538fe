"""What requests and replies look like as bytes."""
