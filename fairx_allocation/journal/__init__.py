"""Lasting storage of tasks, their explanations and the fairness ledger."""
