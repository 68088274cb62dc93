"""The pages asset: choosing the chunks that make up a day, and merging them."""
