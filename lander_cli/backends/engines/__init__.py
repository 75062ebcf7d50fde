"""Another program as the backend. docs/engines.md gives what passes between the two."""
