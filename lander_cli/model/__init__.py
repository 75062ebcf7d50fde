"""What every part agrees on: a mission's keys, a flight's columns and events, and verdicts."""
