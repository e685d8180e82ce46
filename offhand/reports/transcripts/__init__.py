"""Read the transcripts that coding agents keep, into one shape."""
