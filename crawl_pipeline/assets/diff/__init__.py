"""The diff asset, and the same comparison for any two crawls."""
