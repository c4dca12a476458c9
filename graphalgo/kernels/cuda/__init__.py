"""Skip-gram on an NVIDIA GPU. Nothing here is imported until a statement asks for one."""
