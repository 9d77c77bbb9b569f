"""The default predictor's mathematics. It is given records, and opens no database."""
