"""Image and box operations that training, evaluation and deployment share. No torch here."""
