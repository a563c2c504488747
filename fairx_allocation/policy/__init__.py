"""One decision: hard rules, scores, matching, parking and the fairness price."""
