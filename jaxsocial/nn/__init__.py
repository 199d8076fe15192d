"""Pure layers and classifiers: arrays and a key in, arrays out."""
