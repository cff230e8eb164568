"""The formula language: Python functions traced into graphs."""
