"""The module by which stored pickles name `WorkerLostError`."""

from hornbeam.distributed.dask.messages import WorkerLostError

__all__ = ["WorkerLostError"]
