"""The web pages and the charts."""
