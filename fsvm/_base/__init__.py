"""Plumbing that every layer shares: errors, currying, argument checks, arrays and files."""
