"""What is kept in files: takes, presets, shows, the store of assets, and trust."""
