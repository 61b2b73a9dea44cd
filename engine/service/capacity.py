"""Estimate how many live calls the service can process in real time."""

import math

INITIAL_REAL_TIME_FACTOR = 0.05  # worker seconds per second of audio, before any measurement
AVERAGING_WINDOW_S = 300  # of audio, summed over all calls
MAX_STEP_S = 2.0  # a longer step is an outlier, such as a suspended machine
TARGET_WORKER_UTILIZATION = 0.7  # above this, queueing delays the replies
MAX_EVENT_LOOP_UTILIZATION = 0.9
EVENT_LOOP_WINDOW_S = 2.0
MIN_CALLS_PER_JOB = 2  # always admitted, so that measurements continue after an overload


class CapacityEstimator:
    """Exponential moving averages of the load on the workers and on the event loop."""

    def __init__(self, job_count: int) -> None:
        self._job_count = job_count
        self._real_time_factor = INITIAL_REAL_TIME_FACTOR
        self._event_loop_utilization = 0.0

    def record_step(self, audio_s: float, elapsed_s: float) -> None:
        """Record that a worker took `elapsed_s` to process `audio_s` of a live call.

        `elapsed_s` is wall-clock time, so competition from other processes lowers the capacity.
        """
        self._real_time_factor *= math.exp(-audio_s / AVERAGING_WINDOW_S)
        self._real_time_factor += min(elapsed_s, MAX_STEP_S) / AVERAGING_WINDOW_S

    def record_event_loop_time(self, cpu_s: float, elapsed_s: float) -> None:
        """Record that the process that handles all sockets used `cpu_s` during `elapsed_s`."""
        if elapsed_s > 0:
            weight = 1 - math.exp(-elapsed_s / EVENT_LOOP_WINDOW_S)
            difference = cpu_s / elapsed_s - self._event_loop_utilization
            self._event_loop_utilization += weight * difference

    def get_call_capacity(self) -> int:
        minimum = MIN_CALLS_PER_JOB * self._job_count
        if self._event_loop_utilization > MAX_EVENT_LOOP_UTILIZATION:
            return minimum
        capacity = self._job_count * TARGET_WORKER_UTILIZATION / self._real_time_factor
        return max(minimum, round(capacity))
