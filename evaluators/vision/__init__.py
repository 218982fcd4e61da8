"""Local vision: DINOv2 embeddings of key frames, and a classifier fitted on training gold."""
