"""The API of Mathias Brandewinder's F# SVM, and the solver's steps for use by hand."""
