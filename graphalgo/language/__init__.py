"""Statement text to frozen objects that know their place in it."""
