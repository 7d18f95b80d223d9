"""Real PyTorch models, exported as their users would, and raced against LiteRT."""
