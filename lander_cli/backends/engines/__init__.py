"""Another program as the backend. docs/protocols.md gives what passes between the two."""
