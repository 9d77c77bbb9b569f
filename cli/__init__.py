"""The command line, reports, figures and the browser app. Parses, calls and shows."""
