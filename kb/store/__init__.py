"""The SQLite file: its schema and versions, transactions, and the bundled records."""
