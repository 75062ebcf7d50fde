"""`--swarm`: many flights as one cloud, coloured by outcome."""
