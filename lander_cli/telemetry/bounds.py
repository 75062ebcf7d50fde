"""What a craft can do unseen, between the rows of its log."""

GRAVITY = 9.81  # m/s², on Earth
BRAKING = 10.0  # m/s², of a strong engine
VIOLENT = 20.0  # m/s², beyond any engine's: only the ground stops a craft so
COARSE_STEP = 0.19  # seconds between rows, within which a whole flare or bounce may be over
SIDEWAYS = 0.7  # m/s; less of it just before a landing is of no interest
SCREEN = 150.0  # pixels from the top, that the ground is at the least
SPARE = 1.3  # times the braking seen, that an engine may reach when lighter or more upright
STALE = 1.0  # seconds, after which a reading says nothing of the touchdown
