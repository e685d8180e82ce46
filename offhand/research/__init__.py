"""`research`: a question about the repository."""
