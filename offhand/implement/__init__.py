"""`implement`: a job, from the call (implement.py) through its steps (pipeline.py) to its receipt (verdict.py)."""
