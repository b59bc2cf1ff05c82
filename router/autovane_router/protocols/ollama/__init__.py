"""Ollama's /api/chat, which only providers speak."""
