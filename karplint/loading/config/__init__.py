"""What the user asks for: the request, and karplint's own files."""
