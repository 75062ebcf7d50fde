"""The ground: its geometry, the keys that describe it, and the generator of moonscapes."""
