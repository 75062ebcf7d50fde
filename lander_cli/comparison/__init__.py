"""Holds one record against another: typed differences, and the status that follows from them."""
