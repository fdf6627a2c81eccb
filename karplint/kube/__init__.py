"""Kubernetes itself: objects, quantities, durations and admission."""
