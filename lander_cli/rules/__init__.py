"""The one language of conditions, which scripts, rules and scores are written in."""
