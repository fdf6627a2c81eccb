"""Starts the real programs that karplint is compared with. All of them listen on loopback only."""
