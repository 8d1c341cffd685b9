"""Many jobs in one run: from a job file or a folder, resumable, and on Ray if asked."""
