"""What the classifiers have labelled."""
