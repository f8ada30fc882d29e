"""fsvm's own file format for models."""
