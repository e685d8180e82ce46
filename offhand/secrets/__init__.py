"""Finding secrets in text, and masking them. Start with mask.py."""
