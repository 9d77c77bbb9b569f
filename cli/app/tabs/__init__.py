"""One module for each job that the app does. Each calls the same functions as its commands."""
