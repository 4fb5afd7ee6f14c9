"""From features and labels to trained systems and their held-out predictions."""
