"""What running work leaves for others to read: progress, time, events and records."""
