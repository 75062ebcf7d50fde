"""A deterministic, headless lunar-lander simulator with replay tooling.

    import lander_cli as lander

    flight = lander.run("apollo11")
    flight.save("apollo11.parquet")
    lander.render(flight, "apollo11.mp4")

Names load on first use, so that `lander --help` imports none of the heavy libraries.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
