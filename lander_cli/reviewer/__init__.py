"""`review`: a report on this machine, with buttons that accept what it shows."""
