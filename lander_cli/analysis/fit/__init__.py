"""`fit`: finds the mission keys that best reproduce recorded flights."""
