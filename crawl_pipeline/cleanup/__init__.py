"""What `gc` may remove."""
