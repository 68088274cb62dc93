"""Each stage builds its files aside and checks them. pipeline.py publishes them."""
