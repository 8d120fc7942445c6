"""Long work: a row for each job, a fair queue, and workers that supervise one process a job."""
