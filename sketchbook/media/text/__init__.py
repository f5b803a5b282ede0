"""Text in any script as pixels, by HarfBuzz and the system's fonts. It needs no display."""
