"""What the data is: fields, tables, URL forms and settings."""
