"""Each paper's experiment, as a recipe over the rest of the package."""
