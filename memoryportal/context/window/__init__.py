"""What fills an agent's window. No Django: the local client uses it on a working tree."""
