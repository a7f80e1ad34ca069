"""Label formats, one per module. `recognition` tells them apart."""
