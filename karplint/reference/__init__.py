"""What is made from the rule files: `explain`, the rule reference, and the runs of their examples."""
