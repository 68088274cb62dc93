"""Looking after the warehouse: `gc`, `forget`, `restore` and `verify`."""
