"""From a crawl file to a chunk: a reader gives raw text, which is then interpreted and widened."""
