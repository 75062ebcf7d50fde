"""What is drawn over the scene: instruments, captions and the closing card."""
