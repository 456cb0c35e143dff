"""dask_cluster.py MEMORY DEVICE...: a local Dask cluster with one worker for each device that is named."""

import sys

import dask.array
import offblas
from distributed import Client, Worker, WorkerPlugin


class Offload(WorkerPlugin):  # type: ignore[misc]
    def __init__(self, memory: str, devices: list[str]) -> None:
        self.memory, self.devices = memory, devices

    def setup(self, worker: Worker) -> None:
        offblas.enable(device=self.devices[worker.name], memory=self.memory)


def use_of_the_device() -> tuple[int, int]:
    report = offblas.report()
    return report["device_index"], sum(counts["device_calls"] for counts in report["routines"].values())


if __name__ == "__main__":
    memory, *devices = sys.argv[1:]
    with Client(n_workers=len(devices), dashboard_address=None) as client:
        client.register_plugin(Offload(memory, devices))
        a = dask.array.ones((3000, 3000), chunks=1000)
        print("mean:", (a @ (a + 1)).mean().compute())
        for device, calls in sorted(client.run(use_of_the_device).values()):
            print(f"device {device}: {calls} calls")
