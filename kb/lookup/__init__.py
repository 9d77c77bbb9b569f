"""Reading the records: queries and citations."""
