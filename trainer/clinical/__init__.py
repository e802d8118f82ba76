"""What a report says of the patient: a rule labeller, and metrics on its labels. No torch."""
