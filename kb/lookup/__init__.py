"""Reading the records: queries, conditions and citations."""
