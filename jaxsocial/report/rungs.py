"""The keys and titles of the rungs, which are the nested stacked models that a verdict compares."""

from jaxsocial.estimators.table import AUTHOR, NETWORK, TEXT

CONTROL = "control"
RUNG_TITLES = {
    TEXT: "The text",
    AUTHOR: "With the author",
    NETWORK: "With the network",
    CONTROL: "With a shuffled network",
}
# Each of these completes "the network's gain over ...".
GAIN_OVER = {TEXT: "the text", AUTHOR: "the author's own posts", CONTROL: "a shuffled network"}

# Each type of edge is tested by fitting with it alone, and without it.
ALONE, WITHOUT = "alone", "without"
