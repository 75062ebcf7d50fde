"""What stored flights show: the causes of a change, fitted keys, and coverage."""
