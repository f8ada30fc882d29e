"""What a learner is, and what all learners share: data, tasks, workers and progress bars."""
