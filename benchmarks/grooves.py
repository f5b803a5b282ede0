"""Synthetic music whose beats are known: the first is at 0 s."""

import numpy as np

RATE = 48_000
FOURS, BACKBEAT, EIGHTHS = "x...", "....x...", "x."
STYLES = {
    # Sixteenths, repeated, for the kick, the snare, the hat and the bass; and the tempos that suit.
    "house": (FOURS, BACKBEAT, "..x.", "..x...x...x..x..", (112, 140)),
    "techno": (FOURS, ".", "x", ".", (125, 175)),
    "rock": ("x.......x.x.....x.....x.x.......", BACKBEAT, EIGHTHS, FOURS, (80, 175)),
    "hip hop": (
        "x......x..x.....x.x.......x.....",
        BACKBEAT,
        EIGHTHS,
        "x......x..x.....",
        (80, 100),
    ),
    "drum and bass": ("x.........x.....", BACKBEAT, EIGHTHS, "x...............", (160, 175)),
    "clicks": (".", FOURS, ".", ".", (80, 175)),
}


def groove(style, bpm, seconds, seed=0, gap=(0, 0), loose=0.004):
    """Stereo samples. In the `gap`, only the hats and a pad play on. Hits are `loose` seconds off."""
    rng, t = np.random.default_rng(seed), np.arange(RATE // 3) / RATE
    noise = rng.normal(0, 1, (2, len(t)))
    voices = (
        0.5 * np.sin(2 * np.pi * (48 * t + 2.2 * (1 - np.exp(-t / 0.02)))) * np.exp(-t / 0.09),
        (0.13 * noise[0] + 0.22 * np.sin(2 * np.pi * 190 * t)) * np.exp(-t / 0.05),
        0.05 * np.diff(noise[1], prepend=0) * np.exp(-t / 0.025),
        0.15 * np.tanh(3 * np.sin(2 * np.pi * 55 * t)) * np.minimum(t / 0.01, 1) * np.exp(-t / 0.1),
    )
    whole = np.arange(round((seconds + 1) * RATE)) / RATE
    chord = sum(np.sin(2 * np.pi * hertz * whole) for hertz in (220, 261.6, 329.6))
    mono = 0.025 * chord * np.minimum(whole, 1) + rng.normal(0, 0.002, len(whole))
    for step, at in enumerate(np.arange(0, seconds, 15 / bpm)):
        for voice, pattern in zip(voices, STYLES[style], strict=False):
            if pattern[step % len(pattern)] == "x" and (
                voice is voices[2] or not gap[0] <= at < gap[1]
            ):
                first = max(round((at + rng.normal(0, loose)) * RATE), 0)
                mono[first : first + len(t)] += voice * rng.uniform(0.8, 1)
    return np.float32([mono, mono]).T[: round(seconds * RATE)].copy()
