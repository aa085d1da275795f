"""Where work runs: the worker thread, process pools and Dask."""
