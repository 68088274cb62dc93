"""Crawling and building with nobody there."""
