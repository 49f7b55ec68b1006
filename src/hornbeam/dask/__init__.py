"""Training and scoring on a Dask cluster; see docs/scaling.md."""

from hornbeam.extras import needs_extra

with needs_extra("dask", "hb.dask"):
    from hornbeam.dask.fitting import train
    from hornbeam.dask.inbox import WorkerLostError
    from hornbeam.dask.scoring import predict

__all__ = ["WorkerLostError", "predict", "train"]
