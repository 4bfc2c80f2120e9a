"""The constants that were fitted to a detector's answers. A model carries them."""

from typing import NamedTuple


class Anchors(NamedTuple):
    """The weights at which the two classes of edges are held."""

    connect: float
    cut: float


class ContentParameters(NamedTuple):
    """What differs between the kinds of content. The values did best over all the scored sets."""

    anchors: Anchors
    # In a volume the detector's borders are fainter, since one direction of planes misses each.
    volume_anchors: Anchors
    speck: float  # of the typical diameter: a smaller region joins a neighbour
    core: float = 0  # likewise, for the part of a region that is clear of borders
    cut_off: float = 1  # a factor on the areas of both, for a region that the image's edge cuts
    foreground: float = 0  # a region with a lower mean of it is background


class Signs(NamedTuple):
    """What tells how far a result can be trusted: means over its regions."""

    outline: float  # the weight of their borders
    clear: float  # the share of their pixels that is clear of borders
    foreground: float
    size_error: float  # octaves from the size that the detector worked at


class Constants(NamedTuple):
    on_background: ContentParameters = ContentParameters(
        Anchors(0.15, 0.88), Anchors(0.06, 0.8), speck=0.25, core=0.08, cut_off=0.2, foreground=0.5
    )
    tissue: ContentParameters = ContentParameters(
        Anchors(0.15, 0.93), Anchors(0.08, 0.82), speck=0.3, core=0.15, foreground=0.3
    )
    tissue_by_colour: ContentParameters = ContentParameters(
        Anchors(0.1, 0.9), Anchors(0.1, 0.9), speck=0.6, foreground=0.2
    )
    # A logistic fit to the match scores of the scored images. The accuracy benchmark refits it.
    support_slopes: Signs = Signs(outline=7.7, clear=5.8, foreground=3.9, size_error=-4.1)
    support_intercept: float = -9.8
