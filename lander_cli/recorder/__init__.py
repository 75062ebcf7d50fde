"""`record`: a person, or a key log, plays a real game."""
