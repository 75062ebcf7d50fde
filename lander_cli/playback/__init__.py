"""The player: a page on which to scrub through flights. Its script draws; these modules pack."""
