"""The colours of the plots, the card and the report."""

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, RED, GREY = "#0072b2", "#d55e00", "#8c8c8c"
SERIES = (BLUE, RED, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#f0e442")
