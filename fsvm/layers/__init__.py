"""Functions from a learner to a learner. Each file has one, with the model that it gives."""
