"""Files on local disk or S3, temporary folders, and the leases that keep `gc` apart from runs."""
