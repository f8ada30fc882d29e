"""Classifiers of many classes, made of two-class machines."""
