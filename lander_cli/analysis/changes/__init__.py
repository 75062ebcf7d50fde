"""`verify --since`: which lines of a diff changed which flights, and what no flight shows."""
