"""`lander fly`: a page on loopback at which a person flies, while Python simulates and paints."""
