"""The Dask transport, and the client and the workers of a fit on a cluster."""
