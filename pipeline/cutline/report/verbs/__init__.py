"""What each verb says: its summary, and the descriptions that it leaves in MLflow."""
