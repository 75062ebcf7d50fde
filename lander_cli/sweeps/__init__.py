"""Monte Carlo: drawing cases, flying them in blocks, and summing them up."""
