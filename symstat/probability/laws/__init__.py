"""What can be done with a `Law`."""
