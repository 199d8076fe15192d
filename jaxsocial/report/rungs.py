"""The names of a verdict's rungs, as results.json and verdict.csv have them, and in words."""

from jaxsocial.estimators.table import AUTHOR, NETWORK, TEXT

CONTROL = "control"
RUNG_TITLES = {
    TEXT: "The text",
    AUTHOR: "With the author",
    NETWORK: "With the network",
    CONTROL: "With a rewired network",
}


BEYOND = {TEXT: "the text", AUTHOR: "knowing the author", CONTROL: "a rewired network"}

# How a type of edge is tried.
ALONE, WITHOUT = "alone", "without"
