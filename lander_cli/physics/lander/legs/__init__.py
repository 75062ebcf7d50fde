"""A craft with `[legs]`, from its first contact until it is at rest."""
