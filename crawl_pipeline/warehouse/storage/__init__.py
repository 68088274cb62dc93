"""Files on local disk or S3, and the leases that keep `gc` apart from runs."""
