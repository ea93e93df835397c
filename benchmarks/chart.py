"""The race's speeds as a bar chart."""

from collections.abc import Mapping, Sequence
from html import escape

LEFT, PIXELS_PER_UNIT, BAR, MOST = 190, 110, 11, 4
COLOURS = ["#1f5fa8", "#e08a1e", "#3a8f5a", "#8a4fa8"]


def draw(speeds: Mapping[str, Sequence[float]], threads: Sequence[int]) -> str:
    """An SVG picture. A bar ends at `MOST`, though its figure is exact."""
    pitch = BAR * len(threads) + 8
    bottom = 36 + pitch * len(speeds)
    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for index, count in enumerate(threads):
        style = f'x="{LEFT + 90 * index}" y="18" fill="{COLOURS[index % len(COLOURS)]}"'
        parts.append(f"<text {style}>■ {count} thread{'s' * (count > 1)}</text>")
    for row, (name, values) in enumerate(speeds.items()):
        top = 32 + pitch * row
        parts.append(
            f'<text x="{LEFT - 8}" y="{top + pitch // 2}" text-anchor="end">{escape(name)}</text>'
        )
        for index, speed in enumerate(values):
            y, width = top + BAR * index, round(min(speed, MOST) * PIXELS_PER_UNIT)
            size = f'width="{width}" height="{BAR - 1}" fill="{COLOURS[index % len(COLOURS)]}"'
            parts.append(f'<rect x="{LEFT}" y="{y}" {size}/>')
            parts.append(
                f'<text x="{LEFT + width + 4}" y="{y + 9}" font-size="10">{speed:.2f}</text>'
            )
    even = LEFT + PIXELS_PER_UNIT
    parts.append(f'<path d="M{even} 26V{bottom}" stroke="black" stroke-dasharray="3"/>')
    parts.append(
        f'<text x="{even}" y="{bottom + 14}" text-anchor="middle">as fast as the peer</text>'
    )
    size = f'width="{LEFT + MOST * PIXELS_PER_UNIT + 50}" height="{bottom + 24}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    )
    return "\n".join([opening, *parts, "</svg>\n"])
