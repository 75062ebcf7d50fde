"""Running work on threads, processes or a Dask cluster."""
