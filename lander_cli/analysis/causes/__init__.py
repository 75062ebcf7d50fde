"""Names what changed between pairs of flights. docs/causes.md describes the method.

`inquiry` takes the causes that are known, and `clues` looks at one pair of flights and keeps a
sample of its steps. `diagnosis` pools the samples, `search` finds the fewest terms of a law
(`craft_law`, `car_law`) whose change accounts for them, and `attribution` words the answer.
`what_if` finds the flights that each cause alone would flip.
"""
