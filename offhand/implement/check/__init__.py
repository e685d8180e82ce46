"""Running a job's check, and reading what it reports. Start with checking.py."""
