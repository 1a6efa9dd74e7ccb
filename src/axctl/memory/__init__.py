"""What past sessions knew: threads and handoffs, failures seen before, why a line is so, and recall."""
