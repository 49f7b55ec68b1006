"""Training and scoring on a Dask cluster."""

from hornbeam.extras import needs_extra

with needs_extra("dask", "hb.dask"):
    from hornbeam.distributed.dask.fitting import train
    from hornbeam.distributed.dask.messages import WorkerLostError
    from hornbeam.distributed.dask.scoring import predict

__all__ = ["WorkerLostError", "predict", "train"]
