"""Running a site's own crawler, and storing what it wrote."""
