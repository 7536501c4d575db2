"""Compares Firn's answers and speed with DuckDB's. A workload is one module, listed in __main__.py."""
