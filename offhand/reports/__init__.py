"""Where the agents' quota went and what offhand saved, as text, as JSON and as a page."""
