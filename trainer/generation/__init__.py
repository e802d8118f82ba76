"""Using a model without the service: its export, and reports for new X-rays."""
