"""From source images to model inputs, and from model outputs back."""
