"""How the neutralizer's English word tables and fluency network are built."""
