"""The formats that reports are written in. In each, users' text stays text."""
