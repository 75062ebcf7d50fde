"""What runs a real game, in a process of its own. It needs nothing else of lander.

To replay, a host greets with a line, and then answers each line of JSON that it reads:

- `{"start": SETUP, "drawn": bool, "lines": PATH}` begins the game afresh, and has no answer;
- `{"frames": [[TIME, EVENTS], ...]}` gets a report for each frame;
- `{"picture": PATH}` writes what the game has drawn, and gets `{}`;
- `{"lines": true}` writes those that the game has executed to that path, and gets `{}`.

A report has the frame's `time` in ms, the game's `state`, its random `draws`, and their `sites`.
It may also name `outside` sources that are not captured, an `error`, or that the game has `left`.
It has the ms that the game `waited`, and any `limit` that a pygame game put on its frame rate.
A browser's first names the functions of `Math` that are `unlike` those that were played with.
To record, a host sends `{"start": SETUP}` and then the reports, with each frame's `events`.
"""
