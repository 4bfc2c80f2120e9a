"""What a run's errors advise: in flags, and what that comes to in the Folder widget."""

OVERWRITE = "give --overwrite"
DISCARD_CORRECTIONS = "give --discard-corrections"
GIVE_AXES = "give --axes"
GIVE_UNIT = "give --unit"

IN_THE_WIDGET = {
    OVERWRITE: "set the settings to 'automatic' or 'those in Segment', run, and answer Yes",
    DISCARD_CORRECTIONS: "move that file out of the results folder",
    GIVE_AXES: "press 'Try one', and type the axes in Segment",
    GIVE_UNIT: "type the unit in Segment",
}


def for_the_widget(text: str) -> str:
    for flag, clicks in IN_THE_WIDGET.items():
        text = text.replace(flag, clicks)
    return text
