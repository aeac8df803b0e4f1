"""Every call to Maya."""
