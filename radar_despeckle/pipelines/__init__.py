"""The jobs that the library, the commands and the nodes all run."""

from radar_despeckle.memory import tune_allocators

tune_allocators()
