"""OpenAI Chat Completions, as a client speaks it and as a provider does."""
