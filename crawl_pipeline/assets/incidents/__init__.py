"""The incidents asset: findings grouped by cause, and followed from day to day."""
