"""What a runner of tasks must do, and the one that runs them in this process."""
