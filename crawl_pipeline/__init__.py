"""Web crawls in; Parquet tables of pages and links, PageRank and a checked daily diff out."""
