"""The findings asset: what is news, against what was last known of each page."""
