"""LIBSVM's data files and model files."""
