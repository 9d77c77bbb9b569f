"""The names of the commands."""

#: The commands of each job, in the order of the help.
JOBS = {
    "Choose a mix": ("screen", "predict", "life", "design", "app"),
    "Look up the literature": ("query", "show", "sources", "sql", "cite", "export"),
    "Add records": ("add", "undo", "redo", "correct", "exclude", "datasets"),
    "Train and compare models": ("table", "train", "models", "evaluate", "explain", "paper"),
    "Laboratory and physics": ("lab", "micp", "simulate"),
}
