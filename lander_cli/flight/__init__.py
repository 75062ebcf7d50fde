"""The `Flight`, its Parquet file, and comparing two flights."""
