"""The browser app: one module for each tab. It calls what the commands call."""
