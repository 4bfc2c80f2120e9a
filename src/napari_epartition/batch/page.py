"""One HTML page to flick through a run's overlays, the doubtful ones first."""

from __future__ import annotations

from html import escape
from itertools import groupby
from typing import Any
from urllib.parse import quote

from .ledger import OVERLAY

PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Segmented images</title>
<style>
:root {{ color-scheme: light dark; font-family: sans-serif; scroll-snap-type: y proximity }}
section {{ min-height: 100vh; scroll-snap-align: start; padding: 0 1em }}
h2, p {{ margin: 0.3em 0 }}
img {{ height: 80vh; max-width: 100%; object-fit: contain; object-position: left top }}
.warning {{ color: #d9730d; font-weight: bold }}
</style>
<p>{count} images, the doubtful ones first. The left and right arrow keys flick through them.</p>
{sections}
<script>
addEventListener("keydown", event => {{
  const step = {{ ArrowRight: 1, ArrowLeft: -1 }}[event.key];
  const all = [...document.querySelectorAll("section")];
  const here = all.findIndex(section => section.getBoundingClientRect().bottom > innerHeight / 2);
  if (step) all[here + step]?.scrollIntoView();
}});
</script>
</html>
"""


def page(rows: list[dict[str, Any]]) -> str:
    """From the rows of images.csv."""
    images = [list(frames) for _, frames in groupby(rows, lambda row: row["name"])]

    def notes(frames: list[dict[str, Any]]) -> list[str]:
        return list(
            dict.fromkeys(
                text for row in frames for key in ("error", "warnings") if (text := row.get(key))
            )
        )

    def doubt(frames: list[dict[str, Any]]) -> tuple[bool, bool, float]:
        return (
            not frames[0].get("error"),
            not notes(frames),
            min(row.get("support") or 0 for row in frames),
        )

    def section(frames: list[dict[str, Any]]) -> str:
        first = frames[0]
        parts = [
            f"<h2>{escape(first['image'])}</h2>",
            *(f'<p class="warning">{escape(n)}</p>' for n in notes(frames)),
        ]
        if not first.get("error"):
            about = f"{first['content']}, about {first['size']:.3g} {first['unit']}"
            parts.append(f"<p>{escape(about)}; {sum(row['count'] for row in frames)} regions</p>")
            source = quote(first["name"] + OVERLAY, errors="surrogateescape")
            parts.append(f'<img loading="lazy" alt="Outlines on the image" src="{source}">')
        return f"<section>{''.join(parts)}</section>"

    return PAGE.format(
        count=len(images), sections="\n".join(map(section, sorted(images, key=doubt)))
    )
