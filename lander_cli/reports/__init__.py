"""Results as people and CI systems read them: text, JUnit, Markdown, HTML and charts."""

import logging

# With no writable home, matplotlib keeps its cache in the temporary folder. That needs no word.
logging.getLogger("matplotlib").addFilter(
    lambda entry: entry.funcName != "_get_config_or_cache_dir"
)
