"""The book as a web site."""
