"""Results as people and CI systems read them: text, JUnit, Markdown, HTML and charts."""
