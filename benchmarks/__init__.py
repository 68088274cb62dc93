"""Each stage beside the best alternatives, on the same input and the same cores."""
