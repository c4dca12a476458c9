"""Threads for a job."""

from graphalgo.algorithms import Job
from graphalgo.kernels.team import Team

_PARTS = 1000  # of the progress


def team_for(job: Job, stages: int = 1) -> Team:
    return Team(job.threads, lambda done: job.progress(int(done * _PARTS), _PARTS), stages)
