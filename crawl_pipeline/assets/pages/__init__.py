"""The pages asset: which chunks make up a day, and what they come to when merged."""
